"""Small files that use every part of the ARFF and C4.5 syntax."""

ARFF = r"""% A comment, with an apostrophe's risk.
@RELATION 'small weather'

@attribute 'sky colour' {'it\'s clear', blue,
    "grey, dark"}
@attribute size integer [1,10]
@attribute grade{3,2,1,0}
@attribute code STRING
@attribute day date "yyyy-MM-dd HH:mm"
@attribute play	{yes, no}

@DATA
"grey, dark", 007, 2, 10, "2024-01-01 10:00", yes % a remark
blue,?,1,'50%',?,no
{0 ?, 1 2.5, 2 1, 3 10}
{5 no}
"""

NAMES = r"""| A comment: with, marks.
Play, Don't Play.  | the classes

sky\: colour: grey\, dark,
    blue, 1.5.
size: continuous. id: ignore.
grade: discrete 5
"""

DATA = r"""| The cases.
grey\, dark, 007, a1, 2, Play.
blue,?,a2,1,Don't  Play | a remark

1.5, 2.5, a3, 01, Play
"""
