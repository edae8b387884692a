"""Word lists for queries: stop words, everyday words, and irregular forms that a stemmer does not join."""

_ENGLISH = """
a about above after again against all also am an and any are aren't as at be because been before being below between
both but by can can't cannot could couldn't did didn't do does doesn't doing don't down during each few for from
further had hadn't has hasn't have haven't having he her here hers herself him himself his how i i'd i'll i'm i've if
in into is isn't it its itself just let many me might more most much must my myself no nor not of off on once only or
other our ours ourselves out over own please same shall she should shouldn't so some such than that the their theirs
them themselves then there these they they're they've this those through to too under until up us very was wasn't we
we'd we'll we're we've were weren't what when where which while who whom whose why will with won't would wouldn't you
you'd you'll you're you've your yours yourself
"""
_PORTUGUESE = """
ao aos aquela aquele à às com como da das de dela dele deles depois dos e ela elas ele eles em entre essa esse esta
estamos este está estão eu foi foram há isso isto já mais mas meu minha muito na nas nem nos nossa nosso num numa não
nós o onde ou para pela pelo por porque qual quais quando quanto que quem se sem ser seu sobre sua são só também tem
temos um uma você é
"""
FOREIGN_STOP_WORDS = frozenset(_PORTUGUESE.split())
STOP_WORDS = frozenset(_ENGLISH.split()) | FOREIGN_STOP_WORDS

# Any request to a coding agent has some of these. A vault is too small for its own counts to show how common they are.
_EVERYDAY = """
add added ahead another bug bugs change changed changes check code commit commits create delete done error errors
explain fail failed failing fails file files find fix fixed function functions get give go good help know let's like
line lines look make move need needs new next now ok okay one push put read really remove right run running say see show
something start step steps still sure take tell test tests thanks thing things think try update updated use used using
want way work working works write yes
actually already always best better correct didnt doesnt dont end even ever first got hasnt isnt last long longer maybe
never probably seem thats two well whats yeah yet
adicione adicionar agora arquivo código corrija corrigir crie criar erro faça fazer função pode preciso rode rodar teste
testes use usar
"""
EVERYDAY_WORDS = frozenset(_EVERYDAY.split())

# No stemmer joins these. A lemmatiser would, but loading its dictionary takes longer than a whole search.
_IRREGULAR = """
become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
choose/chose/chosen come/came deal/dealt draw/drew/drawn drive/drove/driven eat/ate/eaten fall/fell/fallen feel/felt
fight/fought find/found fly/flew/flown forbid/forbade/forbidden forget/forgot/forgotten freeze/froze/frozen
get/got/gotten give/gave/given go/went/gone grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held keep/kept
know/knew/known lead/led lose/lost make/made mean/meant meet/met override/overrode/overridden pay/paid
rebuild/rebuilt rewrite/rewrote/rewritten ride/rode/ridden rise/rose/risen run/ran say/said see/saw/seen seek/sought
sell/sold send/sent show/shown sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent stand/stood
steal/stole/stolen stick/stuck swim/swam/swum take/took/taken teach/taught tell/told think/thought throw/threw/thrown
understand/understood wake/woke/woken wear/wore/worn win/won withdraw/withdrew/withdrawn write/wrote/written
analysis/analyses child/children criterion/criteria foot/feet index/indices life/lives man/men mouse/mice
person/people woman/women
"""


def _forms_by_word() -> dict[str, tuple[str, ...]]:
    forms_by_word = {}
    for group in _IRREGULAR.split():
        forms = tuple(group.split("/"))
        for form in forms:
            forms_by_word[form] = forms
    return forms_by_word


IRREGULAR_FORMS = _forms_by_word()
