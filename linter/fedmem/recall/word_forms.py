"""English words whose forms no stemmer joins. A question asks "what did we choose?", and the note says "we chose"."""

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
FORMS = {form: forms for group in _IRREGULAR.split() for forms in [tuple(group.split("/"))] for form in forms}
