"""Comparison of word usage across groups and periods.

`api.compare` runs these stages in order: `groups` splits the corpus, `controls` reads the columns to hold fixed,
`units` assigns the independent units, `stream` reads the text, `design` forms the cells of the regression, `contexts`
selects the context vectors, `background` measures the corpus-wide change, and `inference` tests each word on the usage
vectors of `usage` or `encoder_usage`. A `result.Comparison` gets its details from `evidence`, or from `saved`.
"""
