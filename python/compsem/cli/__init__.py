"""The command line. Each command wraps one Python call, and only this layer prints."""
