"""The English cues for decisions, preferences and fixed bugs. cues.py explains each field."""

from fedmem.capture.cues import Language, bug, decision, label, preference

_ADVERBS = (
    r"(?:(?:have|has|all|both|just|now|also|finally|already|ultimately|eventually|officially|definitely|therefore) )*"
)
_GROUP = (
    r"(?:we|(?:the (?:whole |dev |platform |backend |frontend )?|(?:our|my) (?:\w+ )?)team|"
    r"the (?:client|customer|board)|management|everyone|\w+ and i)"
)
_TALKED = (
    rf"(?:(?:talked|discussed|met|thought|looked|compared|evaluated|tried|weighed|considered)\b[^,;]{{0,60}},? "
    rf"(?:and|but) {_ADVERBS})?"
)
_WE = rf"{_GROUP} {_ADVERBS}{_TALKED}"
_I = rf"(?:i {_ADVERBS}{_TALKED})?"
_WE_WILL = (
    rf"(?:let us|we will|we shall|we are (?:not )?going to) {_ADVERBS}(?:go ahead and )?(?:not |never |no longer )?"
)
_CONTRAST = r"\b(?:instead of|rather than|in favou?r of|over)\b"
_REASON = rf"(?=.*(?:\b(?:because|since|so that|to avoid|as it)\b|{_CONTRAST}))"
_FROM_NOW = "from now on|going forward|moving forward|from here on|from this point|from today|henceforth|starting today"
_PLEASE = (
    r"(?:(?:please|pls|you should|you must|make sure (?:to|you)|be sure to|remember to|"
    r"i (?:want|need|would like) you to) )*"
)
# An instruction starts with a bare verb: "always run" is one, but "always fails" and "never seen" are not.
_ORDER = (
    r"(?!\w+(?<![su])s\b|\w+(?<!e)ed\b|\w+(?<!r)ing\b|\w+ly\b|"
    r"(?:mind|seen|been|had|got|saw|heard|knew|thought|said|did|done|ran|was|the|an?|on|in|at|good|happy|nice|fun|"
    r"null|true|false|empty|again|once|before|get|i|we|you|it|this|that|there|they|my|something|when|if)\b)"
)
_HABIT = (
    r"(?:use|want|write|prefer|put|keep|run|commit|push|merge|squash|rebase|deploy|pin|name|store|log|mock|require|"
    r"allow|add|edit|release|ship|expose|validate|review|format|sign|tag|branch)\b"
)
_HERE = r"in (?:this|our|any|my|all my) (?:repo|project|codebase|code|team)\w*"
_BUILD = (
    r"(?:build|host|store|keep|version|serve|ship|distribute|rewrite|model|manage|authenticate|persist|expose|"
    r"package|license)"
)
_BUG_WORDS = (
    r"(?:bug|issue|problem|error|failure|crash|leak|race|deadlock|regression|flak\w+|hang|timeout|slow\w+|exception|"
    r"segfault|panic|[45]\d\d)e?s?"
)
_GRAVE = (
    r"(?:race|leak|deadlock|crash|regression|off-by-one|overflow|segfault|infinite loop|n\+1|corruption|injection|"
    r"null pointer|\w+exception|panic|hang)(?:e?s)?\b"
)
_PAST = r"\b(?:was|were|had|did not|never|\w{3,}ed)\b"
_FIXED = rf"(?:(?:i|we) {_ADVERBS}|this |that |it is )?@:? (?!to |in |at )"
_CAUSE = r"(?:i |found |the |real |actual |underlying |root[ -])*@(?: (?:of|for) [^:]{1,80}?| here)?"

_DECISIONS = (
    decision(
        "decided|agreed|concluded|to the conclusion",
        rf"(?:{_WE}(?:came |come )?|it (?:was|has been|is(?: been)?) )@"
        rf"(?: with \w+ (?:\w+ )?(?:to|that|on)| that| on| to(?: go (?:with|for|ahead))?|:|,)?+ (?!with )",
    ),
    decision(
        "decided|opted", rf"{_I}@ (?>that|on|for|to go with|to go ahead|to|against|not to|we) ", "loose", "person"
    ),
    decision(
        "decided|opted",
        rf"{_I}@ (?:on|against|to go with|(?:not )?to (?=use|adopt|store)|(?:not )?to {_REASON}) ?",
        "loose",
    ),
    decision(
        "chose|chosen|picked|selected|opted|settled on|landed on|went with|gone with|adopted|standardized on|"
        "standardised on|rejected|ruled out|voted|committed to using|signed off on|finalized the choice|"
        "finalised the choice|locked in",
        rf"{_WE}@ (?!up |the wrong |\d+ \w+s\b|main|master|the (?:pr|branch|repo))",
    ),
    decision(
        "chose|chosen|picked|settled on|went with|ruled out|ruling out|rejecting",
        rf"(?:(?:i|we) (?:am |are )?{_ADVERBS}@|@(?<!chose)(?<!chosen)(?<!picked)) (?!up |the wrong |my )",
        "loose",
        "person",
    ),
    decision(
        "chose|picked|settled on|went with|going with|rejected|ruled out", rf"(?:i am |{_I})@ (?!up ){_REASON}", "loose"
    ),
    decision("go with", rf"we will @ {_REASON}", "loose"),
    decision("ended up", rf"(?:{_WE}|{_I})@ (?:going with|choosing|picking|adopting) ", "loose"),
    decision(
        "switched|moved|migrated|dropped|ditched",
        rf"{_WE}@ (?:(?:over )?to |from |off |away from |(?=.*{_CONTRAST}))",
        "named",
        "person",
    ),
    decision(
        "decision|decided|verdict|final call|final answer|settled|locking it in|locked in",
        r"(?:(?:final|design|key|team|my|our|the|new|tech\w*|architectur\w+|it is|that is) )?@s?"
        r"(?: made| is made| is final| taken|,? then| (?:on|for|from) [\w -]{1,30}?)?(?::| -) ",
    ),
    decision(
        "agreed|approved|confirmed|official|final|settled|decided|that settles it",
        r"(?:it is |that is )?@(?: then)?(?:[:,]| -) (?=we (?:will|are|use|go|keep|stay)|let us (?:use|keep|go)|"
        r"use )(?:we (?:will |are )?|let us )?",
        "loose",
    ),
    decision(
        "decision|final call|the call|consensus|upshot|final choice",
        r"(?:(?:the|our|my|final) (?:\w+ )?)?@ (?:is|was|has been)(?: made| final)?(?: to| that|:) ",
    ),
    decision(
        "made the|made a|made up my mind", rf"(?:{_WE}|{_I})@(?: decision| call|(?<=mind))(?: to| that| not to|:|,| -) "
    ),
    decision(
        "is final|is settled|is decided|is my decision|is the decision|final decision",
        r"(?=.{12,}(?:[,;]| -| and) (?:that |this )?@\W*$)",
        "firm",
        "person",
    ),
    decision(
        "going with|sticking with|sticking to|standardizing on|standardising on|settling on|committing to|opting for|"
        "going ahead with",
        rf"(?:(?:we are|i am|the team is|we will be) {_ADVERBS}(?:not )?)?@ (?!main|master)",
        "loose",
        "person",
    ),
    decision("going with|sticking with|standardizing on|standardising on", r"we are (?:not )?@ ", "loose"),
    decision(
        "switching|moving|migrating|dropping|adopting|ditching|retiring|deprecating|replacing|staying|keeping|"
        "abandoning|sunsetting",
        rf"we (?:are|will be) {_ADVERBS}(?:not )?@ (?:to |on |with |from |off |away from )?+"
        rf"(?!on\b|to\b|forward|fast|too |(?:frames|packets|requests|messages|events|connections|rows)\b)",
        "named",
        "person",
    ),
    decision(
        "switching|moving|migrating|replacing|keeping",
        r"we are @ (?=(?:the|our|all) [\w -]{1,40} (?:from|to|off|with|in|on|as) )",
        "loose",
        "person",
    ),
    decision(
        "go with|go ahead with|move forward with|stick with|stick to|standardize|standardise|settle on|adopt|"
        "drop support for|lock in|commit to using",
        rf"{_WE_WILL}@ ",
        "loose",
        "person",
    ),
    decision("go with|stick with", r"(?:i will )?@ (?=.*\b(?:for|as|over|instead of|because)\b)", "named", "person"),
    decision(
        "use|using|switch to|move to|migrate to|stay on|stay with|support|store|host|deploy on|deploy to|target|drop|"
        "keep",
        rf"{_WE_WILL}(?:be |only )*@(?:ing)? (?!going|in touch|(?:staging|prod\w*)\b)",
        "named",
        "person",
    ),
    decision(
        "we will|we are|let us",
        rf"(?:{_WE_WILL}|we are (?=\w+ing ))(?!see|need|get|hav|know|be )\w+ "
        rf"(?=.*(?:\b(?:instead of|rather than|in favou?r of)\b|, not ))",
        "named",
        "person",
    ),
    decision(
        "we will|we are going to",
        r"@ (?:keep|store|host|version|deploy|run|use|handle|split) "
        r"(?=the .*(?:\b(?:instead of|rather than|because)\b|, not ))",
        "loose",
        "person",
    ),
    decision("take|pick|choose|go for", rf"{_WE_WILL}@ {_REASON}", "named", "person"),
    decision("choosing|picking", rf"(?:we are|i am) {_ADVERBS}@ (?!up )", "named", "person"),
    decision(
        "we will|we are|we shall",
        rf"(?=we ){_WE_WILL}(?={_BUILD} .*\b(?:(?:on|in|with|via|using|as) (?!the |this |that )|for (?:all|every)\b))",
        "loose",
        "person",
    ),
    decision("rewriting|introducing|splitting", rf"we are {_ADVERBS}(?:not|never) @ ", "loose", "person"),
    decision(
        "default|standard|minimum|source of truth",
        r"(?:let us|we will) make (?=.{2,40} (?:the|our) (?:\w+ )?@)",
        "loose",
        "person",
    ),
    decision(
        "not using|not supporting|no longer|not doing",
        r"we (?:are |will )?@ (?:(?:support|use|using|supporting) |(?<!longer ))",
        "named",
        "person",
    ),
    decision(
        " it is",
        r"(?=(?!(?:t?here|what|how|where|whatever|as|yes|which|but|and|so|i|now|sure)\b)[\w.+#-]+"
        r"(?: [\w.+#-]+){0,2}(?<! as)@(?: then| for |[,;:.!]| -|$))",
        "loose",
        "person",
    ),
    decision(
        "off the table|source of truth", r"(?=[\w. -]{2,40} (?:is|will be) (?:the |our |single )*@)", "loose", "person"
    ),
    decision(_FROM_NOW, r"@(?: out| on)?,? (?=(?:we|all|every|our|new|the)\b)", "firm", "person"),
    decision(_FROM_NOW, r"(?=(?:we|all|every|our|new) .*@)", "firm", "person"),
)

_PREFERENCES = (
    preference(_FROM_NOW, r"@(?: out| on)?[,:]? (?!with )"),
    preference(_FROM_NOW, r"(?=.{8,}(?<! not)(?<! is)(?<! are) @(?! with))"),
    preference(
        "in the future|in future|for future reference|for the future|next time|as a rule|in general|by default",
        rf"(?:one thing |a note |note )?@[,:]? (?:i (?:want|would|like)|{_PLEASE}{_ORDER})",
    ),
    preference(
        "prefer",
        r"(?:i|we) (?:(?:really|much|strongly|generally|usually|always|personally|just|do|tend to|still|also) )*@ ",
        "loose",
    ),
    preference("prefer|favor|favour", rf"{_PLEASE}@ (?=.* (?:over|to) )", "loose"),
    preference(
        "prefer|rather",
        r"(?:i|we) would (?:much |really )?@ (?=(?:it )?(?:if |that )?you |"
        r".*\b(?:than|over|always|never|in general)\b)",
        "loose",
    ),
    preference("would prefer", r"(?:i|we) @ (?!to |not |if )", "named"),
    preference(
        "preference|convention|rule|house style|policy",
        r"(?:(?:my|our|team|house|general|personal|new|standing|ground|hard|one|project|style|a) )*@"
        r"(?: of thumb| here| for [\w ]{1,30}| in this \w+)?(?:: | - )",
    ),
    preference(
        "preference|convention|rule|style|policy|preferred",
        r"(?:my|our|the team) (?:\w+ )?@(?: here| in this \w+|(?<=preferred) [\w ]{1,30}?)? is ",
    ),
    preference("always|never", rf"{_PLEASE}@(?:,? ever)?,? {_ORDER}", "loose"),
    preference("usually|generally|normally", r"i @ (?:want|like) ", "loose"),
    preference("always|never", rf"(?:i|we) @ (?={_HABIT}|like )", "loose"),
    preference(
        "always|never",
        r"(?=(?!th(?:e|is|at) )[\w -]{3,40} (?:should|must) @ "
        r"(?!have (?:been|happened)|happen|get here|return|throw|be (?:null|empty)))",
        "loose",
    ),
    preference(
        "always|every time|future|ever|at all times|as a rule|no exceptions",
        rf"(?={_PLEASE}(?:do not |no )?{_ORDER}\w+ .*(?:(?:,| -) (?:always|every time|n?ever|no exceptions)\W*$|"
        rf"\b(?:(?:all|any|in|for) future \w|at all times|as a rule)))",
    ),
    preference("for future|for all future|in future|in all future", rf"@ \w+, {_PLEASE}"),
    preference(
        "remember", r"(?:please )?@(?: that|:|,)? (?=i (?:use|like|want|work|do not (?:use|like|want))\b)", "loose"
    ),
    preference("not ever", rf"{_PLEASE}do @ "),
    preference(
        "do not|avoid|use |only |keep ",
        rf"(?={_PLEASE}@(?! (?:know|see|think|have|understand)).*\b"
        rf"(?:{_HERE}|in (?:your )?(?:responses|replies|answers|commit messages|commits)|anywhere|everywhere|ever|"
        rf"by default|without asking|unless i (?:ask|say|tell|explicitly))\b)",
        "loose",
    ),
    preference(
        "answers|replies|responses|explanations|commit messages", rf"{_PLEASE}keep (?=(?:your |all |the )?@ )", "loose"
    ),
    preference(
        "stop|quit",
        rf"{_PLEASE}@ (?=(?!(?:work|runn|everyth|try|look|debugg|process|stream|poll|watch|listen|test|"
        rf"build)ing)\w+ing (?!th(?:e|is|at) ))",
        "loose",
    ),
    preference(
        "hate|dislike|not like|not stand|fan of",
        r"i (?:really |do |can |am |not |a |big )*@ (?!(?:this|that|the|how|what|where|your|to (?:say|ask))\b)",
        "loose",
    ),
    preference(
        "i like",
        r"@ (?=my |to (?:keep|have|see|review) |(?:it )?when you |"
        r"(?!th|it|your|how|what|where)\w+.*\b(?:better than|more than|kept|short|small|to be)\b)",
        "loose",
    ),
    preference(
        "i want|i expect|i would like",
        r"@ (?=(?:all|every) (?:my |our |your |new |future |pr\b|commit|"
        r"(?!the |tests |of )[\w ]{3,30} to (?:be|use|have|follow) ))",
        "loose",
    ),
    preference("not want you to|not want to see", r"i do @ ", "loose"),
    preference("whenever|every time|any time|anytime", rf"@ you [^,]{{3,80}}, {_PLEASE}{_ORDER}"),
    preference("when i ask|when i say", rf"@ [^,]{{3,80}}, {_PLEASE}{_ORDER}"),
    preference(
        "we use|we do not use|we only use", rf"@ (?=.*(?:\b(?:{_HERE}|everywhere|for (?:all|every))|, (?:not|never) ))"
    ),
    preference("we use|we do not|we only|we write|we keep", rf"{_HERE},? @ "),
)

_BUGS = (
    bug("cause|culprit", rf"{_CAUSE}(?: was| turned out to be)[:,]? "),
    bug("cause|culprit", rf"{_CAUSE}(?: is| found:|:| -) ", "settled"),
    bug("root cause", rf"{_CAUSE}(?::| -) (?=.*{_PAST})"),
    bug("caused by", rf"(?=.*\b{_BUG_WORDS}\b.{{0,60}} (?:was|were) (?:being )?@)"),
    bug(
        "caused by|due to|came from|coming from|down to|stemmed from",
        rf"(?=.*\b(?:{_BUG_WORDS}|was|were|turns out)\b.{{0,60}}@)",
        "settled",
    ),
    bug(
        "bug|issue|problem",
        r"the (?:\w+ )?@(?: here| with [^,]{1,50}?)? (?:was|turned out to be):? (?=that |an? |in |the |x+\b)",
    ),
    bug(
        " was| turned out| is that",
        rf"the (?:\w+ )?{_BUG_WORDS}(?: here)?@(?: to be)?[:,]? "
        r"(?!fixed|resolved|not|already|report|introduced|closed)",
        "settled",
    ),
    bug(
        "because",
        r"(?=(?!i |we ).*\b(?:fail(?:ed|ing)|crash(?:ed|ing)|broke|breaking|hung|hanging|leak(?:ed|ing)|"
        r"tim(?:ed|ing) out|happen(?:ed|ing)|occurred|threw|throwing|ran out|flaky|wrong|stale|twice)\b"
        r"(?:(?!\bi ).){0,80}@ (?!you|i ))",
        "settled",
    ),
    bug(
        "because|came from|, so |meaning|which meant",
        rf"(?=(?!i |we |you )(?:(?!\bi ).)*{_PAST}.*@ ?(?! ?(?:you|i|we|no|nothing|there)\b).*{_PAST})",
        "suspect",
    ),
    bug("it was|that was|this was", rf"@ an? (?=[\w -]{{0,40}}\b(?:{_BUG_WORDS}|{_GRAVE}|mismatch))", "settled"),
    bug("came from|were coming from|was coming from", r"(?=the .{3,60} @ )", "suspect"),
    bug("which caused|causing|which is why|that is why", rf"(?=.*{_PAST})(?=.*@)", "settled"),
    bug(
        "turned out|turns out|found it|found the|figured it out|tracked it down|traced",
        rf"(?:it |i )?@(?<!the)(?: that| to be|[:,]| -| .{{1,50}} to)? (?=.*{_PAST})|"
        rf"(?:i )?found the {_BUG_WORDS}(?:[:,]| -) ",
        "settled",
    ),
    bug("fixed|resolved|solved|fixes", rf"{_FIXED}(?=.*\b(?:by \w+ing|because|caused by)\b)"),
    bug(
        "fixed|resolved|solved",
        rf"{_FIXED}(?=.*\b{_GRAVE}.* \w+ \w+|.*\b{_BUG_WORDS}(?: [^,]{{1,50}})?(?::| -|;| where| that| which| when) )",
    ),
    bug(
        "fixed|resolved|solved",
        r"(?:bug |it is |that is |i )?@(?: [^,:]{1,50})?(?::| -|;|,(?= the| it)) "
        r"(?=.*\b(?:was|were|had|needed|did not)\b)",
    ),
    bug(
        "fixed|resolved|solved|gone",
        rf"(?=.*\b{_BUG_WORDS}\b.{{0,60}} (?:is|was|has been|are|were) (?:now )?@(?: now)?(?: by \w+ing|: | - |; ))",
    ),
    bug("fixed|resolved|solved", rf"(?=\w+ing .{{5,100}} @ (?:it|the [\w -]{{0,30}}{_BUG_WORDS})\b)"),
    bug("fix was|solution was", r"the @ (?:to |\w+ing |an? )"),
)

ENGLISH = Language(
    _DECISIONS + _PREFERENCES + _BUGS,
    labels=(
        label(
            "decision",
            "decision|decided|agreed",
            r"(?:key |final |design )?decisions?(?: made)?|(?:here is what )?we (?:have )?(?:decided|agreed)(?: on)?"
            r"(?: the following)?",
        ),
        label(
            "decision",
            "decision|settled|decided|final",
            r"(?:\w+,? )?(?:decision (?:made|time)|(?:it|that) is (?:settled|decided)|"
            r"(?:i|we) have (?:decided|made a decision)|final (?:answer|call|decision))(?: then)?",
        ),
        label("agreed", "agreed", r"(?:\w+,? )?agreed"),
        label(
            "says",
            "changelog|notes|log|history|readme|docs|adr|plan|steps|option|example|todo|draft|message|suggest|"
            "recommend|proposal",
            r".*\b(?:changelog|(?:release|your|the) notes|log|history|readme|docs|adr|plan|next steps|options|"
            r"examples?|todo|draft|commit message|suggest\w*|recommend\w*|proposal)\b.*:|"
            r"(?:\w+ )?(?:changelog|plan|next steps|options|examples?|todo)",
        ),
        label("cause", "cause|wrong|problem", r"(?:the )?(?:(?:root )?cause|what (?:was|went) wrong|problem)"),
        label(
            "found it",
            "fixed|found|tracked|figured",
            rf"(?:i |i have |it is |this is )?(?:found and )?(?:fixed|found|tracked (?:it|this) down|figured it out)"
            rf"(?: it| now| the [\w -]{{0,40}}{_BUG_WORDS})?",
        ),
    ),
    opening=(
        r"(?:(?:\S+ )+(?:and|so|but) )?(?:(?:ok|k|nvm|hm+|ugh|ah|hey|okay|so|and|but|also|then|well|right|alright|"
        r"yes|yeah|yep|nah|fine|cool|great|good|oh|actually|anyway|btw|fyi|honestly|personally|ultimately|finally|"
        r"today|yesterday|please|just|now|again|note|note that|remember|remember that|keep in mind that|heads up|"
        r"last \w+|this (?:morning|week)) )*|(?:for|after|in|on|at|during|following|given|regarding|based on|as of|"
        r"when (?:you|\w+ing)) (?:\S+ ){1,9}(?<!\bwhat )(?<!\bthat )(?<!\bwhich )(?<!\bwhy )(?<!\bit )"
    ),
    unreal=(
        r"\b(?:if|unless|once|until|whether|suppose|supposing|imagine|assum\w+|pretend|hypothetically|in case|say|"
        r"says|(?<!like i )(?<!as i )said|saying|reads|states|claims|wrote|writes|according to|e\.g|example|"
        r"something like|translate|rephrase|reword|proofread|"
        r"(?:option(?: \w)?|proposal|idea|alternative\w*|plan|suggestion|question|another|draft|hypothesis)[:,]|todo|"
        r"tell|should (?:print|show|read))(?!\w)"
    ),
    hedge=(
        r"\b(?:maybe|perhaps|probably|possibly|might|may be|may have|could be|likely|i think|i guess|i suspect|"
        r"i believe|i thought(?! about| it over)|i wonder|not sure|seems?|appears? to|apparently|leaning|"
        r"tentativ\w+|tbd|undecided|unclear|depending|iirc|kidding|jk|lol|up to you|yours|according to)\b"
    ),
    aside=r"[,;] | - |\. | (?:because|since|so|and|but|as it|given) ",
    question=(
        r"^(?:(?:so|and|but|ok),? )?(?:(?:did|have|has|are|is|was|were|should|shall|can|could|would|will|do|does) "
        r"(?:we|you|i|it|they|the|that|this)|why|what|which|how|who)\b|, (?:right|correct|no)\W*$"
    ),
    request=r"(?:[,;]| -| so| and) (?:so |and )?(?:(?:can|could|would|will) you|please|mind) ",
    passing=(
        r"\b(?:for now|right now|for the moment|today|tonight|tomorrow|this time|just this|temporar\w+|yet|"
        r"for a (?:sec|second|minute|moment|bit)|quick(?:ly)?|scratch|throwaway|"
        r"(?:to|while (?:we|i)) (?:debug|reproduce|see|check|test|find|inspect)|and see|"
        r"(?:this|that) (?:one|pr|test|file|function|method|case|commit|branch|task|run|loop|line|script|session|"
        r"change|ticket|variable|component|button|query|example|demo|step|bug)|(?:line|port|step) \d+|"
        r"my (?:laptop|machine)|locally|lunch|dinner|coffee|pizza|"
        r"(?:variable|function|helper|test|file|branch) name\b|(?:the|your) (?:first|second|third|last) |"
        r"first\W*$|here\W*$)"
    ),
    lasting=(
        r"\b(?:everywhere|across|for (?:all|every)|standard|(?:this|the|whole) (?:project|codebase|repo)|for good|"
        r"in general|support for|always|never)\b"
    ),
    common=(
        r"(?:an?|the|this|that|these|those|some|it|them|things|your|my|our|another|what|whatever|more|\w+ing|about|"
        r"main|master|develop)\b"
    ),
    chore=(
        r"(?:not |to )*(?:look|check|start|begin|take a|wait|postpone|defer|hold off|meet|call it a|re-?run|run the|"
        r"try|investigate|dig|skip|revisit|ask|discuss|talk|decide|think|sleep|read|leave (?:it|that|this)|grab|"
        r"go home|stop for|pause|sync|circle|punt|debug|review|test it|have a|give|disagree|merge (?:it|this|the pr)|"
        r"push (?:it|this)|touch|do (?:it|that|this))\b"
    ),
    vague=(
        "a an the this that these those it its them they one ones to of for on in with by not do use using is was be "
        "i we you your my our me us option options approach plan idea suggestion proposal recommendation solution "
        "way version alternative choice first second third last latter former other same above below following what "
        "whatever said suggested proposed b c d 1 2 3 4 then now please thanks instead too here there all both so "
        "simpler simple easy thing bug issue problem error fix fixed made ahead again yes no nothing anything "
        "neither either pending unknown yet still hard find poorly well badly wisely calm cool flow gut things stuff "
        "changing doing going talking making being meeting discussion decision topic question ticket call chat day "
        "days week morning afternoon weekend monday mondays tuesday wednesday thursday friday later soon time break "
        "home work lunch dinner coffee food pizza weather people someone something everything moving safe real mind "
        "eye open short good bad better best right wrong sure ok okay really much very little long new old current "
        "existing usual"
    ),
    former=(
        r"\b(?:originally|initially|at first|used to|years? ago|(?:last|previous|old) (?:job|company|employer)|"
        r"back (?:then|in|when)|regret|a mistake|but (?:then|later|now|that))\b"
    ),
    retraction=(
        r"\b(?:scratch that|never ?mind|just kidding|forget (?:that|it)|ignore that|on second thought|"
        r"(?:actually|wait),? no|no,? wait|not final|nothing is (?:final|decided))\b"
    ),
    recap=(
        r"\b(?:earlier|previous(?:ly)?|last (?:time|week|session)|already (?:decided|agreed|chose)|vault|memory says|"
        r"adr|recap|as (?:you|we) \w+ed|you (?:said|mentioned|asked|told)|, so i|per your|your notes)\b"
    ),
    recall=(
        r"\b(?:what|why|which|when) (?:\w+ ){0,3}(?:did|have|do|are) we (?:decid|cho|pick|agree|go|us|settl)|"
        r"\bremind me\b|\b(?:summari[sz]e|recap)\b|\bwhat (?:was|were|is|are) (?:the|our) (?:\w+ )?decisions?\b|"
        r"\bwhat we (?:decided|chose|agreed)"
    ),
    writing=(
        r"\b(?:translate|proofread|rephrase|reword)\b|\b(?:write|draft|compose|give me|generate|rewrite|suggest) "
        r"(?:\S+ ){0,4}(?:e-?mail|post|announcement|message|changelog|release notes|description|story|examples?|"
        r"samples?|template|sentences?|paragraph|tweet|reply|post-?mortem)\b"
    ),
    pasted=(
        r"\b(?:translate|proofread|rephrase|reword|rewrite|summari[sz]e|grammar|e-?mail|logs?|output|error|trace\w*|"
        r"says|said|wrote|sent|pasted?|review|adr|draft|message|article|post|readme|docs?|comment|ticket|thread|text|"
        r"paragraph|examples?|samples?|fixtures?|transcript|changelog|options|prompt)\b"
    ),
    pointer=r"\b(?:fixed|resolved|solved) (?:it|this|that) (?:by|with)\b",
    changed=(
        r"\bnow\b|\b(?:^|i (?:have )?)(?:changed|added|moved|replaced|switched|updated|removed|wrapped|made|set|"
        r"pinned|bumped|raised|reordered|increased|swapped|adjusted|rewrote|normali[sz]ed|reverted|deleted|guarded|"
        r"disabled)\b"
    ),
    fixed=(
        r"\b(?:(?<!: )fixed(?![ -](?:width|height|size|point))|resolved(?! to)|solved|"
        r"(?:fixes|resolves|solves) (?:it|this|that|the)|the fix\b|fix:|patched|corrected|"
        r"(?:works?|working|pass(?:es|ing)?|green|stable|correct(?:ly)?) (?:\w+ )?(?:now|again)|"
        r"now (?:works?|pass|\w+ correctly)|no longer|(?:is|are) gone|went away|did the trick|sorted it|"
        r"regression test)"
    ),
    unfixed=(
        r"\b(?:(?:(?:is|are|have|has|could|can|am) not|not yet) (?:yet |been |fully |really |actually |able to )*"
        r"(?:fix|resolv|solv|changed any|confirm|verif|reproduc)|did not (?:fix|help|solve)|"
        r"still (?:fail|crash|broke|happen|see|get|hang|leak|investigat|flak|occur|open|there|unknown|unclear)|"
        r"unresolved|unable to|made no changes|want me to (?:fix|apply)|(?:shall|should) i (?:fix|apply)|"
        r"(?:i will|let me|going to) (?:now )?fix|(?:thought|wish) (?:i|we|it|that))"
    ),
    trouble=(
        r"\b(?:why|bug|fix|debug|error|fail|crash|broke|wrong|slow|hang|leak|flaky|stuck|twice|"
        r"not (?:work|load|show)|exception|[45]\d\d)"
    ),
    trivial=(
        r"^(?!.*root cause).*\b(?:typos?|lint\w*|formatting|whitespace|indentation|spelling|"
        r"unused (?:import|variable)s?|missing (?:import|semicolon|comma)|import order|(?:merge|the) conflicts?|"
        r"widths?|padding|margins?|alignment|spacing|(?:review|pr) comments?|warnings?|broken links?|type errors?|"
        r"snapshots?|my (?:mistake|bad|own)|(?:my|first) attempt|fixed the (?:failing )?tests? by)\b"
    ),
)
