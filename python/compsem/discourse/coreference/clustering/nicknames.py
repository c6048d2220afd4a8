"""The conventional short forms of English given names."""

import re
from collections import defaultdict

_NICKNAME_TABLE = """abigail:abby,abbie abraham:abe,bram albert:al,bert,bertie alexander:alex,alec,alick,sandy,sasha
alexandra:alex,sasha,sandra alfred:alf,alfie,fred algernon:algy amanda:mandy amelia:amy,emmy,milly andrew:andy,drew
ann:annie,nan,nancy anne:annie,nan,nancy anthony:tony archibald:archie augustus:gus barbara:babs,barb
bartholomew:bart beatrice:bea,trixie benjamin:ben,benny,benjy bridget:biddy caroline:carrie,caro
catherine:cathy,kate,katie,kitty,kit cecilia:cissy,sissy,celia charles:charlie,charley,chuck charlotte:lottie,lotty
christina:chris,tina christopher:chris,kit,kester constance:connie daniel:dan,danny david:dave,davy,davie
deborah:deb,debbie,debby donald:don dorothea:dodo,dolly,dora dorothy:dot,dolly,dottie edmund:ned,ed,eddie
edward:ed,eddie,ned,ted,teddy eleanor:nell,nelly,nellie,nora eliza:lizzy,lizzie,liza
elizabeth:eliza,liz,lizzy,lizzie,beth,bess,bessie,bessy,betsy,betsey,betty,libby ellen:nell,nelly,nellie
emily:em,emmy esther:hetty eugene:gene florence:flo,floy,flossie frances:fanny,fran francis:frank
frederick:fred,freddy,freddie gabriel:gabe geoffrey:geoff george:georgie,georgy gerald:gerry,jerry gertrude:gerty,trudy
gregory:greg harold:harry,hal harriet:hatty,hattie helen:nell,nelly,nellie henry:harry,hal,hank herbert:bert,bertie
huckleberry:huck isaac:ike isabel:bella,belle isabella:bella,belle jacob:jake james:jim,jimmy,jimmie,jem,jamie
jeffrey:jeff jennifer:jen,jenny jeremiah:jerry jessica:jess,jessie john:jack,johnny,johnnie jonathan:jon
joseph:joe,joey,jos josephine:jo,josie joshua:josh judith:judy katharine:kate,katie,kitty
katherine:kate,katie,kathy,kitty,katy kenneth:ken,kenny laurence:larry,laurie lawrence:larry,laurie
leonard:len,lenny,lennie louisa:loo,lou louise:lou,lulu margaret:meg,maggie,madge,peggy,peg,marge
martha:patty,mattie mary:molly,polly matilda:tilly,tilda,matty matthew:matt,mat michael:mike,mick,mickey
nathaniel:nat,nate nicholas:nick,nicky oliver:ollie,noll pamela:pam patricia:pat,patty,trish patrick:pat,paddy
peter:pete philip:phil,pip rebecca:becky reginald:reggie richard:dick,rick,richie robert:bob,bobby,rob,robbie
ronald:ron rosamond:rosy samantha:sam samuel:sam,sammy sarah:sally,sadie sidney:sid solomon:sol sophia:sophy,sophie
stephen:steve,stevie steven:steve,stevie susan:sue,susie,susy,sukey theodore:theo,ted,teddy theresa:tess,tessie
thomas:tom,tommy timothy:tim,timmy tobias:toby victoria:vicky virginia:ginny walter:walt,wat
william:will,willie,willy,bill,billy zachary:zach,zack"""
_DIMINUTIVE_SUFFIX = re.compile(r"(?:(?<=(\w))\1)?(?:y|ie)$")
STEM_LENGTH = 3  # an unlisted nickname shares at least these first letters with the given name


def _index_formal_names() -> dict[str, frozenset[str]]:
    formal_names = defaultdict(set)
    for entry in _NICKNAME_TABLE.split():
        formal_name, _, nicknames = entry.partition(":")
        for name in (formal_name, *nicknames.split(",")):
            formal_names[name].add(formal_name)
    return {name: frozenset(names) for name, names in formal_names.items()}


_FORMAL_NAMES = _index_formal_names()


def get_formal_names(given_name: str) -> frozenset[str]:
    """Return the listed names that the lower-case `given_name` is, or is a short form of."""
    return _FORMAL_NAMES.get(given_name, frozenset())


def differ_by_ending(first_name: str, second_name: str) -> bool:
    """Return whether one given name starts with the stem of the other, as Will, Willie and William do."""
    shorter, longer = sorted((_DIMINUTIVE_SUFFIX.sub("", name) for name in (first_name, second_name)), key=len)
    return len(shorter) >= STEM_LENGTH and longer.startswith(shorter)
