"""The commonest function words of each language.

The lists are short on purpose. Published ones also hold negations and words such as "free",
"you" and "now", which decide sentiment and spam.
"""

_LISTS = {
    "da": "af at de den der det en er et for fra har i med og om på som til var ved",
    "de": "als am an auch auf aus bei das dass dem den der des die ein eine einem einen einer "
    "eines es für hat haben im in ist mit nach oder sich sind um und vom von war werden wird "
    "wurde zu zum zur",
    "en": "a an and are as at be been by for from in is it its of on or that the these this "
    "those to was were with",
    "es": "a al con de del el en es esta este la las lo los o para por que se son un una unas "
    "unos y",
    "fi": "että he ja joka kanssa kuin myös ne oli on ovat se sekä tai tämä",
    "fr": "à au aux avec ce ces cette dans de des du en est et la le les ou par pour que qui se "
    "sont sur un une",
    "hu": "a az azt egy és ez ezt hogy is meg mint vagy van volt",
    "id": "adalah atau dalam dan dari dengan di ini itu ke oleh pada untuk yang",
    "it": "a ai al alla che con da dal dei del della delle di e è gli i il in la le lo nel nella "
    "o per si sono su un una uno",
    "nl": "aan als bij dat de deze die dit een en het in is met naar of om op te van voor was zijn",
    "no": "å at av de den der det en er et for fra har i med og om på som til var ved",
    "pl": "a do i jest lub na o od oraz po przez są się ta ten to w z za ze że",
    "pt": "a ao as com da das de do dos e é em na nas nos o os ou para por que se são um uma",
    "ro": "a al cu care de din este în la o pe pentru sau se sunt și un că",
    "ru": "а был была были было в во для до за и из или к как на о об от по при с со у что это",
    "sv": "att av de den det en ett för från har i med och om på som till var vid är",
    "tr": "bir bu da de için ile ki olan olarak şu ve veya",
}

STOP_WORDS: dict[str | None, frozenset[str]] = {
    language: frozenset(words.casefold().split()) for language, words in _LISTS.items()
}
