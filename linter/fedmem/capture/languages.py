"""The built-in cues of each language. A cue is a phrase by which a person says that something is meant to last.

Each pattern is a regular expression for one sentence that `prose.normalize` has prepared: lower case, with no accents.
"""

from typing import NamedTuple


class Language(NamedTuple):
    keywords: tuple[str, ...]  # Every cue holds one of these. A prompt with none is not looked at further.
    opening: str  # The words that may come before a cue that must open its sentence.
    remember: str  # It opens a sentence that asks for something to be remembered.
    decided: str  # It opens a sentence, or a clause after a comma or dash, that reports a decision.
    standing: str  # It opens an order with "always" or "never".
    from_now_on: str  # It marks a preference, wherever it is in the sentence.
    every_project: str  # It says that a sentence holds beyond this project.
    pronouns: str  # As the object of a sentence's first verb, these refer to the sentence before.
    unsure: str  # It cancels a sentence: a question with no question mark, a doubt, or someone else's words.
    passing: str  # It cancels a sentence that is only about the task at hand.
    retraction: str  # It cancels the sentence before it.
    pasted: str  # In a line that ends with a colon, it shows that someone else's text follows.
    empty_words: str  # With only these and stop words, a sentence means nothing outside its conversation.


# After "always" or "never", these show a report or an idiom, and not an order.
_NOT_AN_ORDER = (
    r"(?!(?:mind|again|been|seen|done|had|got|said|saw|did|was|were|made|wrote|ran|thought|told|knew|heard|the|an?"
    r"|\w+[^e]ed|\w+[^su]s|\w{3,}ing)\b)"
)

ENGLISH = Language(
    keywords=(
        *("remember", "future", "decided", "agreed", "chose", "settled"),
        *("always", "ever", "now on", "forward", "as a rule"),
    ),
    opening=(
        r"(?:(?:ok|okay|no|yes|yeah|also|and|but|so|oh|please|just|btw|fyi|note|important|actually|again)\W+)*"
        r"(?:(?:when|whenever|before|after|in|for|on|if) [^,]{1,80}, (?:please )?)?"
    ),
    remember=r"remember(?: that |(?: this)?[:,] |(?= (?:to )?(?:always|never) | (?:we|i) ))|for future reference\W",
    decided=r"we(?: have)?(?: all| also| finally)? (?:decided|agreed (?:to|on|that)|chose|settled on)\b",
    standing=(
        r"(?:(?:you|we) (?:should|must|need to) |(?:i|we) want (?:you )?to |make sure (?:to|you|that you) |i |we )?"
        rf"(?:always|never|do not ever) {_NOT_AN_ORDER}"
        r"|.*\brules? .*\b(?:to|must|should|first) (?:always|never) "
    ),
    from_now_on=r"\b(?:from now on|going forward|as a rule)\b|\bin (?:the )?future,? (?:please|always|never|do not)\b",
    every_project=(
        r"(?<!not )\b(?:in|for|across|on) (?:every|all|any)(?: of)?(?: my| our)? "
        r"(?:projects?|repos?|repositor(?:y|ies))(?=\W*$|[,;:.!]| from now on| going forward)"
    ),
    pronouns="it them those these",
    unsure=(
        r"^(?:can|could|should|would|did|does|is|are|how|why|what|didnt|do (?:you|we|i))\b"
        r"|\b(?:maybe|perhaps|not sure|i wonder|i guess|suppose|what if|kidding|(?:he|she|they|docs?) (?:said|says?))\b"
    ),
    passing=r"\b(?:for now|right now|today|this time|(?:this|the current) (?:task|session|pr|chat|conversation))\b",
    retraction=r"\b(?:scratch that|never ?mind|forget (?:that|it)|just kidding|ignore that)\b",
    pasted=r"\b(?:wrote|says|said|sent|e-?mail|message|pasted?|output|review|comment|feedback|translate|summari[sz]e)\b",
    empty_words=(
        "always never ever remember decided agreed chose settled now going forward future rule rules ok okay yes make"
        " sure use show go way thing things one option like want need keep update existing continue think first second"
    ),
)

PORTUGUESE = Language(
    keywords=("lembr", "decidi", "combinamos", "escolhemos", "optamos", "sempre", "nunca", "jamais", "agora", "daqui"),
    opening=(
        r"(?:(?:ok|nao|sim|e|mas|entao|tambem|ah|por favor|importante|obs)\W+)*"
        r"(?:(?:quando|antes|depois|ao|em|n[oa]|nest[ea]|para|se) [^,]{1,80}, (?:por favor,? )?)?"
    ),
    remember=r"lembr[ea](?:-se)?(?: (?:de )?que |(?: disso)?[:,] |(?= (?:de )?(?:sempre|nunca) ))",
    decided=r"(?:nos |ja )?(?:decidimos|combinamos|escolhemos|optamos por|a gente decidiu|ficou decidido)\b",
    standing=(
        r"(?:(?:voce )?deve |devemos |eu )?(?:sempre|nunca|jamais) (?:mais )?"
        r"(?!(?:que|vi|fiz|foi|tive|tinha|da|esta|fica|\w+(?:ou|ei|ava|iu))\b)"
    ),
    from_now_on=r"\b(?:a partir de agora|de agora em diante|daqui (?:para|pra) frente|daqui em diante)\b",
    every_project=r"(?<!nao )\b(?:em|para) (?:todos os(?: meus| nossos)? projetos|qualquer projeto)(?=\W*$|[,;:.!])",
    pronouns="isso eles elas lo la los las",
    unsure=r"^(?:sera que|por que|como|qual)\b|\b(?:talvez|acho que|nao sei|e se|brincadeira|(?:ele|ela) disse)\b",
    passing=r"\b(?:por enquanto|por ora|hoje|desta vez|nest[ae] (?:tarefa|sessao|conversa))\b",
    retraction=r"\b(?:esquece|esqueca isso|deixa pra la|brincadeira)\b",
    pasted=r"\b(?:escreveu|disse|diz|mandou|e-?mail|mensagem|saida|traduza|resuma)\b",
    empty_words=(
        "sempre nunca jamais lembre lembra decidimos combinamos escolhemos optamos partir agora diante daqui frente pra"
        " de do a faca fazer use usar assim nao opcao disso"
    ),
)

LANGUAGES = {"en": ENGLISH, "pt": PORTUGUESE}
