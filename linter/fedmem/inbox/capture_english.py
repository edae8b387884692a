"""How decisions, preferences and mended bugs are put in English."""

from fedmem.inbox.capture_cues import Cue, Language

_ADVERBS = r"(?:(?:have|has|all|both|just|now|also|finally|already|ultimately|officially|definitely|therefore) )*"
_GROUP = r"(?:we|(?:the|our|my) (?:\w+ )?team|the (?:client|customer)|everyone|\w+ and i)"
_WE = rf"(?:{_GROUP}|i) {_ADVERBS}"
_TALKED = r"(?:(?:talked|discussed|met|thought|looked|compared|evaluated|tried|weighed)\b[^,;]{0,60} and )?"
_WE_ARE = rf"(?:we|i|the team) (?:are|am|is|will be) {_ADVERBS}(?:not |no longer )?"
_WE_WILL = rf"(?:let us|we will|we are (?:not )?going to) {_ADVERBS}(?:not |never )?"
_REASON = r"(?=.*\b(?:because|since|over|instead of|rather than|so that|to avoid|as it)\b)"
_FROM_NOW = "from now on|going forward|moving forward|from here on|from this point|from today|henceforth|starting today"
_PLEASE = r"(?:(?:please|pls|you should|you must|make sure (?:to|you)|be sure to|remember to|i want you to) )*"
_NO_ORDER = (
    r"(?!\w+(?<![su])s\b|\w+(?<!e)ed\b|\w+(?<!r)ing\b|(?:mind|seen|been|had|got|saw|heard|knew|thought|said|did|"
)
_NO_ORDER += r"done|ran|was|the|a|an|on|in|at|good|happy|nice|fun|null|true|false|empty|again|once|before|gets?)\b)"
_HABITS = (
    r"(?:use|want|write|prefer|put|keep|run|commit|push|merge|squash|rebase|deploy|pin|name|store|log|mock|require|"
    r"allow|add|edit|test|release|ship|expose|validate|review|format|sign|tag|branch)\b"
)
_FAULT = (
    r"(?:bug|issue|problem|error|failure|crash|leak|race|deadlock|regression|flak\w+|hang|timeout|slow\w+|[45]\d\d)s?"
)
_GRAVE = (
    r"(?:race|leak|deadlock|crash|regression|off-by-one|overflow|segfault|infinite loop|n\+1|corruption|injection|"
    r"null pointer|\w+exception|panic|hang)(?:e?s)?\b"
)
_FIXED = rf"(?:{_WE}|this |that |which )?@:? "

CUES = (
    Cue("decision", "decided", rf"(?:{_GROUP} {_ADVERBS}{_TALKED}|it (?:was|has been|is) )@(?: that| on| to|:|,)? "),
    Cue("decision", "decided", rf"(?:i {_ADVERBS}{_TALKED})?@ (?:that|on|to|against|not to|we) ", speaker="person"),
    Cue(
        "decision", "decided|opted", rf"i {_ADVERBS}@ (?:on|against|(?:not )?to (?:use|adopt|store|go with)) ", "loose"
    ),
    Cue("decision", "decided|opted", rf"i {_ADVERBS}@ (?:not )?to {_REASON}", "loose"),
    Cue("decision", "agreed", rf"(?:{_GROUP} {_ADVERBS}{_TALKED}|it was )@(?: that| on| to|:)? (?!with )"),
    Cue(
        "decision",
        "chose|chosen|picked|selected|opted|settled on|landed on|went with|gone with|adopted|standardized on|"
        "standardised on|rejected|ruled out|voted for|voted to|committed to using|signed off on",
        rf"{_GROUP} {_ADVERBS}{_TALKED}@ (?!up |the wrong )",
    ),
    Cue(
        "decision",
        "chose|chosen|picked|opted for|settled on|went with|ruled out",
        rf"i {_ADVERBS}@ ",
        "loose",
        "person",
    ),
    Cue(
        "decision",
        "chose|picked|opted for|settled on|went with|rejected|ruled out",
        rf"(?:i {_ADVERBS})?@ {_REASON}",
        "loose",
    ),
    Cue("decision", "ended up", rf"{_WE}@ (?:going with|choosing|picking|using|adopting) ", "loose", "person"),
    Cue(
        "decision",
        "decision|decided|verdict|final call|final answer",
        r"(?:\w+ )?@s?(?: made| is made| is final| taken)?(?::| -) ",
    ),
    Cue("decision", "decision|final call|consensus", r"(?:the|our|my|final) (?:\w+ )?@ (?:is|was)(?: to| that|:) "),
    Cue("decision", "made the", rf"{_WE}@ (?:decision|call) (?:to|that|not to) "),
    Cue("decision", "settled|official|final", r"(?:it|that) is @(?: then)?(?:[:,]| -) ", speaker="person"),
    Cue(
        "decision",
        "going with|sticking with|sticking to|standardizing on|standardising on|settling on",
        rf"(?:{_WE_ARE}|we were )?@ ",
        "loose",
        "person",
    ),
    Cue("decision", "going with|sticking with|standardizing on|standardising on", r"we are (?:not )?@ ", "loose"),
    Cue(
        "decision",
        "switching|moving|migrating|dropping|adopting|ditching|retiring|deprecating|replacing|staying|keeping|abandoning|"
        "sunsetting",
        rf"we (?:are|will be) {_ADVERBS}(?:not )?@ (?:to |on |with |from |off |away from )?(?!on\b|forward|fast|too )",
        "named",
        "person",
    ),
    Cue(
        "decision",
        "switching|moving|migrating",
        r"we are @ (?=(?:the|our|all) [\w -]{1,40} (?:from|to|off) )",
        "loose",
        "person",
    ),
    Cue(
        "decision",
        "go with|stick with|stick to|standardize on|standardise on|settle on|adopt|drop support for",
        rf"{_WE_WILL}@ ",
        "loose",
        "person",
    ),
    Cue(
        "decision",
        "go with|stick with",
        r"(?:i will )?@ (?=.*\b(?:for|as|over|instead of|because)\b)",
        "named",
        "person",
    ),
    Cue(
        "decision",
        "use|using|switch to|move to|migrate to|stay on|stay with|support|supporting|store|host|deploy on|target",
        rf"{_WE_WILL}(?:be |only |keep )?@ ",
        "named",
        "person",
    ),
    Cue("decision", "not using|not supporting|no longer", r"we (?:are |will )?@ (?:support |use )?", "named", "person"),
    Cue(
        "decision",
        " it is",
        r"(?=(?!(?:t?here|what|how|where|whatever|as|yes|which)\b)[\w.+#-]+(?: [\w.+#-]+){0,2}@(?: then| for |[,;:.!]| -|$))",
        "loose",
        "person",
    ),
    Cue(
        "decision",
        "off the table|the source of truth",
        r"(?=[\w. -]{2,40} (?:is|will be) @)(?!.*\bwhich\b)",
        "loose",
        "person",
    ),
    Cue("decision", _FROM_NOW, r"@(?: out| on)?,? (?=(?:we|all|every|our|new|the)\b)", speaker="person"),
    Cue("decision", _FROM_NOW, r"(?=(?:we|all|every|our|new) .*@)", speaker="person"),
    Cue("preference", _FROM_NOW, r"(?:@(?: out| on)?[,:]? |(?=.{8,}@))", speaker="person"),
    Cue(
        "preference",
        "in the future|in future|for future reference|next time|as a rule",
        rf"@[,:]? (?:i (?:want|would|like)|{_PLEASE}(?!(?:we|i|it|this|that|there|they|you)\b){_NO_ORDER})",
        speaker="person",
    ),
    Cue(
        "preference",
        "prefer",
        r"(?:i|we) (?:(?:really|much|strongly|generally|usually|always|personally|just|do|tend to|still|also) )*@ ",
        "loose",
        "person",
    ),
    Cue("preference", "prefer|favor|favour", rf"{_PLEASE}@ (?=.* (?:over|to) )", "loose", "person"),
    Cue(
        "preference",
        "prefer|rather",
        r"(?:i|we) would (?:much |really )?@ (?=you |.*\b(?:than|over|always|never|in general)\b)",
        "loose",
        "person",
    ),
    Cue(
        "preference",
        "preference|convention|rule|house style|policy",
        r"(?:(?:my|our|team|house|general|personal|new|standing|ground|hard|one|project|style) )*@(?: of thumb| here| for [\w ]{1,30}| in this \w+)?(?:: | - )|(?:my|our|the team) @(?: here| in this \w+)? is ",
        speaker="person",
    ),
    Cue("preference", "preferred", r"(?:my|our) @ [\w ]{1,30} is ", speaker="person"),
    Cue("preference", "always|never", rf"{_PLEASE}@(?:,? ever)?,? {_NO_ORDER}", "loose", "person"),
    Cue("preference", "always|never", rf"(?:i|we) @ (?={_HABITS})", "loose", "person"),
    Cue(
        "preference",
        "always|never",
        r"(?=[\w -]{3,40} (?:should|must) @ (?!have (?:been|happened)|happen|get here))",
        "loose",
        "person",
    ),
    Cue("preference", "not ever", rf"{_PLEASE}do @ ", speaker="person"),
    Cue(
        "preference",
        "do not|avoid|no |use |only ",
        rf"{_PLEASE}(?=@.*\b(?:in (?:this|our|any|my) (?:repo|project|codebase|code)\w*|anywhere|ever|by default|without asking|unless i (?:ask|say|tell))\b)(?!do not (?:know|see|think|have|understand))",
        "loose",
        "person",
    ),
    Cue(
        "preference",
        "stop|quit",
        rf"{_PLEASE}@ (?=(?:add|us|putt|writ|ask|apologi[sz]|creat|includ|say|summari[sz]|leav|insert|mock|committ)ing )",
        "loose",
        "person",
    ),
    Cue(
        "preference",
        "hate|dislike|not like|not stand|not a fan of",
        r"i (?:really |do |can |am )*@ (?!(?:this|that|the|how|what|your|to (?:say|ask))\b)",
        "loose",
        "person",
    ),
    Cue(
        "preference",
        "i like|i want",
        r"@ (?=my |all (?:my|our|your|new) |to (?:keep|have|see|review) |it when you |you to (?:always|never) |.*\b(?:better than|more than|kept|short|small)\b)(?!to (?!keep|have|see|review))",
        "loose",
        "person",
    ),
    Cue(
        "preference",
        "whenever|every time|any time|anytime",
        rf"@ you [^,]{{3,80}}, {_PLEASE}(?!(?:i|it|we|the|you|something|there|my)\b){_NO_ORDER}",
        speaker="person",
    ),
    Cue(
        "preference",
        "we use|we do not use|we only use",
        r"@ (?=.*(?:\b(?:in this (?:repo|project|codebase|team)|everywhere|for (?:all|every))|, (?:not|never) ))",
        speaker="person",
    ),
    Cue(
        "bug",
        "root cause|culprit|underlying cause",
        r"(?:found |the |real |actual )*@(?: of [^:]{1,80}?| here)?(?: was| turned out to be)[:,]? ",
    ),
    Cue(
        "bug",
        "root cause|culprit|cause",
        r"(?:i |found |the |real |actual )*@(?: of [^:]{1,80}?| here)?(?: is|:| -) ",
        "settled",
    ),
    Cue(
        "bug",
        "caused by|due to|came from|down to|stemmed from",
        rf"(?=.*\b{_FAULT}\b.{{0,60}} (?:was|were) (?:being )?caused by)",
    ),
    Cue(
        "bug", "caused by|due to|came from|down to|stemmed from", rf"(?=.*\b(?:{_FAULT}|it was)\b.{{0,60}}@)", "settled"
    ),
    Cue(
        "bug",
        " was| turned out",
        rf"the (?:\w+ )?(?:{_FAULT}|cause)(?: here)?@(?: to be)?[:,]? (?!fixed|resolved|not|already|report|introduced)",
        "settled",
    ),
    Cue("bug", " is that", rf"the (?:\w+ )?{_FAULT}(?: here)?@ ", "settled"),
    Cue(
        "bug",
        "because",
        rf"(?=.*\b(?:fail(?:ed|ing)|crash(?:ed|ing)|broke|breaking|hung|hanging|leak(?:ed|ing)|timed out|timing out|happen(?:ed|ing)|occurred|threw|throwing|flaky|(?:was|were) \w+(?:ing|ed))\b.{{0,80}}@)",
        "settled",
    ),
    Cue(
        "bug",
        "which caused|was causing|were causing|causing|which is why|that is why",
        r"(?=.*\b(?:was|were|had|\w+ed)\b)(?=.*@)",
        "settled",
    ),
    Cue(
        "bug",
        "turned out|turns out|found it|found the|figured it out|tracked it down",
        r"(?:it |i )?@(?: bug| problem| issue)?(?: that| to be|[:,]| -)? ",
        "settled",
    ),
    Cue("bug", "fixed|resolved|solved|fixes", rf"{_FIXED}(?=.*\b(?:by \w+ing|because|caused by)\b)"),
    Cue(
        "bug",
        "fixed|resolved|solved",
        rf"{_FIXED}(?=.*\b{_GRAVE}.* \w+ \w+|.*\b{_FAULT}(?: [^,]{{1,50}})?(?::| -| where| that| which| when) )",
    ),
    Cue(
        "bug",
        "fixed|resolved|solved",
        r"(?:bug |it is |that is )?@(?: it| now)?(?::| -) (?=.*\b(?:was|were|had|needed)\b)",
    ),
    Cue(
        "bug",
        "fixed|resolved|solved|gone",
        rf"(?=.*\b{_FAULT}\b.{{0,60}} (?:is|was|has been|are|were) (?:now )?@(?: now)?(?: by |: | - |; ))",
    ),
    Cue("bug", "fixed|resolved|solved", rf"(?=\w+ing .{{5,100}} @ (?:it|the [\w -]{{0,30}}{_FAULT})\b)"),
    Cue("bug", "fix was|solution was", r"the @ (?:to )?"),
)

ENGLISH = Language(
    CUES,
    opening=(
        r"(?:(?:ok|okay|so|and|but|also|then|well|right|alright|yes|yeah|yep|no|nah|fine|cool|great|good|oh|actually|"
        r"anyway|btw|fyi|honestly|personally|ultimately|finally|today|yesterday|please|just|now|again|note|note that|"
        r"remember|remember that|keep in mind that|heads up|last \w+|this (?:morning|week)) )*"
        r"|(?:for|after|in|on|at|during|following|given|regarding|based on|as of|when (?:you|\w+ing)) (?:\S+ ){1,9}"
        r"(?<!\bwhat )(?<!\bthat )(?<!\bwhich )(?<!\bwhy )(?<!\bit )"
        r"|(?:\S+ ){2,}(?:and|so|but) "
    ),
    unreal=(
        r"\b(?:if|unless|once|until|whether|suppose|supposing|imagine|assum\w+|pretend|hypothetically|in case|say|says|"
        r"said|saying|reads|states|claims|wrote|writes|according to|for example|e\.g|example|something like|translate|"
        r"rephrase|reword|proofread|option \w|todo|tell|should (?:print|show|read))\b"
    ),
    hedge=(
        r"\b(?:maybe|perhaps|probably|possibly|might|may be|may have|could be|likely|i think|i guess|i suspect|"
        r"i believe|i thought|i wonder|not sure|seems?|appears? to|apparently|leaning|tentativ\w+|tbd|pending|undecided|"
        r"unclear|unknown|nothing|neither|either|depending|iirc|kidding|jk|lol|up to you|yours)\b"
    ),
    aside=r"[,;] | - |\. | (?:because|since|so|and|but|as it|given) ",
    question=r"^(?:(?:so|and|but|ok),? )?(?:(?:did|have|has|are|is|was|were|should|shall|can|could|would|will|do|does) "
    r"(?:we|you|i|it|they|the|that|this)|why|what|which|how|who)\b|, (?:right|correct|no)\W*$",
    request=r"(?:[,;]| -| so| and) (?:so |and )?(?:(?:can|could|would|will) you|please|mind) ",
    passing=(
        r"\b(?:for now|right now|for the moment|for today|today|tonight|tomorrow|this time|just this|temporar\w+|yet|"
        r"for a (?:sec|second|minute|moment|bit)|quick(?:ly)?|to (?:debug|reproduce|see|check|test)|and see|"
        r"(?:this|that) (?:one|pr|test|file|function|method|case|commit|branch|task|run|loop|line|script|session|"
        r"change|ticket|variable|component|button|query|example|demo|step|bug)|line \d+|lunch|dinner|coffee|"
        r"(?:variable|function|helper|test|file|branch) name|(?:the|your) (?:first|second|third|last) |first\W*$|here\W*$)"
    ),
    lasting=r"\b(?:everywhere|across|for (?:all|every)|standard|default|project|codebase|for good|in general|support for)\b",
    common=r"(?:an?|the|this|that|these|those|some|it|them|your|my|our|another|what|whatever|more|\w+ing)\b",
    chore=(
        r"(?:not |to )*(?:look|check|start|begin|take a|wait|postpone|defer|hold off|meet|call it|re-?run|run the|try|"
        r"investigate|dig|skip|revisit|ask|discuss|talk|decide|think|sleep|read|leave|grab|go home|stop for|pause|sync|"
        r"circle|punt|debug|review|test it|have a|give|disagree|merge (?:it|this|the pr)|push (?:it|this)|do (?:it|that|this))\b"
    ),
    vague=(
        "a an the this that these those it its them they one ones to of for on in with by not do go use using is was be "
        "i we you your my our me us option options approach plan idea suggestion proposal recommendation solution way "
        "version alternative choice first second third last latter former other same above below following what "
        "whatever said suggested proposed b c d 1 2 3 4 then now please thanks instead too here there all both so "
        "simpler simple easy thing bug issue problem error fix fixed made ahead again yes no"
    ),
    former=r"\b(?:originally|initially|at first|used to|years? ago|back (?:then|in|when)|regret|a mistake|but (?:then|later|now|that))\b",
    retraction=r"\b(?:scratch that|never ?mind|just kidding|forget (?:that|it)|ignore that|on second thought|"
    r"(?:actually|wait),? no|no,? wait|not final|nothing is (?:final|decided))\b",
    recap=r"\b(?:earlier|previous(?:ly)?|last (?:time|week|session)|already|vault|memory says|adr|recap|as (?:you|we) \w+ed|"
    r"you (?:said|mentioned|asked|told)|per your|your notes)\b",
    recall=r"\b(?:what|why|which|when) (?:\w+ ){0,3}(?:did|have|do|are) we\b|\bremind me\b|\b(?:summari[sz]e|recap)\b|"
    r"\bwhat (?:was|were|is|are) (?:the|our) (?:\w+ )?decisions?\b|\bwhat we (?:decided|chose|agreed)",
    writing=r"\b(?:translate|proofread|rephrase|reword)\b|\b(?:write|draft|compose|give me|generate|rewrite|suggest) (?:\S+ ){0,4}"
    r"(?:e-?mail|post|announcement|message|changelog|release notes|description|story|examples?|samples?|template|"
    r"sentences?|paragraph|tweet|reply|post-?mortem)\b",
    pasted=r"\b(?:translate|proofread|rephrase|reword|rewrite|summari[sz]e|grammar|e-?mail|logs?|output|error|trace\w*|"
    r"says|said|wrote|sent|pasted?|draft|message|article|post|readme|docs?|comment|ticket|thread|text|paragraph|"
    r"examples?|samples?|fixtures?|transcript|changelog|options|prompt)\b",
    label=r"(?:(?:key|final|design) )?(?P<decision>decisions?(?: made)?|(?:here is what )?we (?:have )?(?:decided|agreed)"
    r"(?: on)?(?: the following)?)|(?:the )?(?P<cause>(?:root )?cause|what was wrong|what went wrong|problem)",
    decision_label="decision: ",
    cause_label="cause: ",
    mended=r"\b(?:fixed|resolved|solved|fixes (?:it|this|that)|the fix\b|fix:|patched|corrected|(?:works?|working|pass(?:es|ing)?|green) (?:now|again)|"
    r"tests? (?:all )?pass|now (?:\w+s|pass|work)\b|no longer|(?:is|are) gone|went away|did the trick|sorted|"
    r"i (?:have )?(?:changed|added|moved|replaced|switched|updated|removed|wrapped|made|set|pinned))",
    unmended=r"\b(?:not (?:yet |been |fully |really |actually )*(?:fix|resolv|solv|chang(?:ed) any|confirm|verif|reproduc|work\b|help)|"
    r"still (?:fail|crash|broke|happen|see|get|hang|leak|investigat|flak|occur|open|there|unknown|unclear)|unresolved|"
    r"unable to|want me to (?:fix|apply)|(?:shall|should) i (?:fix|apply)|(?:i will|let me|going to) (?:now )?fix|"
    r"(?:thought|wish) (?:i|we|it|that))",
    trivial=r"\b(?:typos?|lint\w*|formatting|whitespace|indentation|spelling|unused (?:import|variable)s?|missing (?:import|semicolon|comma)|"
    r"import order|merge conflicts?|(?:review|pr) comments?|warnings?|broken links?|type errors?|snapshots?|my (?:mistake|bad|own))\b",
)
