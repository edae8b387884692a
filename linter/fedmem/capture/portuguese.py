"""The Portuguese cues for decisions, preferences and fixed bugs. They match text whose accents were removed."""

from fedmem.capture.cues import Language, bug, decision, label, preference

_ADVERBS = r"(?:(?:ja|tambem|finalmente|entao|agora|so|todos) )*"
_WE = rf"(?:nos |eu )?{_ADVERBS}"
_GROUP = rf"(?:a gente|o time|a equip[ea]|o cliente|o pessoal) {_ADVERBS}"
_WE_WILL = rf"(?:(?:nos )?(?:nao )?(?:vamos|iremos|bora)|a gente (?:nao )?vai) {_ADVERBS}(?:mais )?"
_REASON = r"(?=.*\b(?:porque|pois|ja que|em vez d|ao inves d|no lugar d|para evitar|por (?:ser|causa)))"
_FROM_NOW = (
    "a partir de agora|a partir de hoje|daqui para frente|daqui para a frente|daqui em diante|de agora em diante|"
    "de hoje em diante|doravante"
)
_PLEASE = r"(?:(?:por favor|lembr[ea](?:-se)? de|voce deve|quero que(?: voce)?),? )*"
_ORDER = (
    r"(?:me )?(?:(?:us|utiliz|rod|execut|adicion|cri|deix|commit|comit|mostr|pergunt|avis|evit|alter|edit|mand|envi|"
    r"test|valid|document|format|nome|consult|confirm|atualiz|salv|guard|trat|separ|instal|import|delet|log|mock|"
    r"assin)(?:e|a|ar)|(?:escrev|respond|mex|remov|inclu|sub|abr|defin|sig|segu|prefir|exib|assum)(?:a|e|i|er|ir)|"
    r"(?:colo|expli|verifi|modifi|publi)(?:que|ca|car)|apa(?:gue|ga|gar)|faca|faz|fazer|mantenha|mantem|manter|ponha|"
    r"peca|de (?:push|commit|merge)|exponha)\b"
)
_BUG_WORDS = r"(?:bug|erro|problema|falha|crash|vazamento|travamento|lentidao|deadlock|regressao|timeout|[45]\d\d)s?"
_GRAVE = (
    r"(?:vazamento|deadlock|crash|regressao|race condition|condicao de corrida|loop infinito|travamento|n\+1|"
    r"\w+exception)"
)
_PAST = r"(?:\wavam?|\beram?|\w\wiam?|\b[tv]inham?)\b"
_FIXED = "corrigi|resolvi|consertei|arrumei|solucionei|corrigid|resolvid|consertad"

_DECISIONS = (
    decision(
        "decidimos|definimos que|definimos como|combinamos|resolvemos usar|resolvemos adotar|resolvemos manter|"
        "resolvemos migrar|concluimos que|acordamos que|batemos o martelo|chegamos a conclusao",
        rf"{_WE}@(?: que| por| pel[oa]|[:,])? ",
    ),
    decision(
        "optamos|escolhemos|adotamos|descartamos|rejeitamos|padronizamos|desistimos d|fechamos com|fechamos em|"
        "fechamos que|fechamos n",
        rf"{_WE}@\w? ",
    ),
    decision(
        "decidiu|definiu|combinou|optou|escolheu|adotou|descartou|rejeitou|padronizou|fechou com|resolveu usar",
        rf"{_GROUP}@(?: que| por| pel[oa])? ",
    ),
    decision(
        "decidi|optei|escolhi|descartei|resolvi usar|bati o martelo",
        rf"{_WE}@(?: que| por| pel[oa]|:)? ",
        "loose",
        "person",
    ),
    decision("decidi|optei|escolhi|descartei", rf"{_WE}@(?: por| pel[oa])? {_REASON}", "loose"),
    decision(
        "decidido|definido|combinado|acordado", r"(?:ficou|fica|foi|esta|ta) @(?: entao)?(?: que|[:,]| -| (?=\w+r\b)) ?"
    ),
    decision("decisao|decidido|martelo batido|veredito", r"@(?: final| tomada| de \w+| do time)?(?::| -) "),
    decision("fechado|combinado", r"@(?: entao)?(?::| -) ", "loose", "person"),
    decision(
        "decisao", r"(?:a |nossa |minha )+@(?: final| do time| da equipe)? (?:e|foi):? (?!sua|dificil|d[eoa]\b|adiada)"
    ),
    decision("vamos|a gente vai", rf"{_WE_WILL}\w+r (?=.*\b(?:em vez d|ao inves d|no lugar d))", "named", "person"),
    decision(
        "estamos|migramos|trocamos",
        r"(?:@ (?:migrando|trocando|adotando|abandonando)|(?!estamos)@) (?:para |d?[eoa] )*",
        "named",
        "person",
    ),
    decision("vou de|vou com|vou ficar com", r"(?:eu )?@ ", "named", "person"),
    decision("definimos", r"@ (?=.{3,60} como )"),
    decision("vamos com|vamos ir com|vamos optar", r"(?:nos )?@ (?:por |pel[oa] )?", "loose", "person"),
    decision("fica assim|ficou assim", r"@(?::| -) ", "loose", "person"),
    decision("acabamos", r"@ (?:escolhendo|optando|indo de|ficando com|adotando) "),
    decision(
        "adotar|padronizar|ficar com|seguir com| de |abandonar|descontinuar",
        rf"{_WE_WILL}(?:@|de) (?!novo\b)",
        "loose",
        "person",
    ),
    decision(
        "usar|utilizar|migrar|manter|trocar|suportar|dar suporte|hospedar",
        rf"{_WE_WILL}@ (?:para |de |[oa] )*",
        "named",
        "person",
    ),
    decision("ficamos com|seguimos com|passamos a usar", r"@ ", "loose", "person"),
    decision(_FROM_NOW, r"@,? (?=(?:vamos|a gente|nos|tod[oa]s?|[oa]s?|\w+mos)\b)", "firm", "person"),
)

_PREFERENCES = (
    preference(_FROM_NOW, r"(?:@[,:]? |(?=.{8,}@))"),
    preference(
        "proxima vez|proximas vezes|no futuro|por padrao|como regra",
        rf"(?:[dn]as? )?@,? {_PLEASE}(?:nao )?(?={_ORDER})",
    ),
    preference(
        "prefiro|preferimos|a gente prefere",
        rf"{_WE}(?:sempre |geralmente |realmente )?@ (?!nao (?:\w+ )?(?:agora|isso)|esperar)",
        "loose",
    ),
    preference(
        "preferencia|convencao|regra|padrao",
        r"(?:a |o )?(?:minha|nossa|nosso|meu) @(?: aqui)?(?: e|:) |@(?: geral| d[oa] \w+)?: ",
    ),
    preference("sempre|nunca|jamais", rf"{_PLEASE}@(?: mais)? (?={_ORDER})", "loose"),
    preference("sempre", rf"{_PLEASE}(?={_ORDER} @ (?!que\b))", "loose"),
    preference("sempre que|toda vez que", rf"@ [^,]{{3,80}}, {_PLEASE}(?={_ORDER})"),
    preference(
        "sempre|nunca",
        r"(?:eu |nos |a gente )?@ (?=(?:uso|usamos|usa|quero|prefiro|fazemos|escrevo|escrevemos|rodamos|commitamos)\b)",
        "loose",
    ),
    preference("sempre|nunca", r"quero (?=(?:\S+ ){0,5}@ )", "loose"),
    preference(
        "nao gosto|odeio|detesto|nao curto|gosto de|gosto que|gosto quando",
        r"(?:eu )?@ (?!d?(?:ess|iss|est|aquel)|d[oa] (?:resultado|jeito|que))",
        "loose",
    ),
    preference("sempre|toda vez|nunca", rf"(?={_PLEASE}(?:nao )?{_ORDER}.*, @\W*$)"),
    preference("pare de|para de", rf"{_PLEASE}@ (?={_ORDER}|pedir )", "loose"),
    preference(
        "projeto|repo|respostas|commits|sem me perguntar|sem perguntar|sem eu pedir",
        rf"{_PLEASE}(?=(?:nao )?{_ORDER}.*\b(?:nes[st]e (?:projeto|repo\w*)|n[ao]s (?:suas )?(?:respostas|commits)|"
        rf"sem (?:me |eu )?(?:perguntar|pedir)))(?=nao|evit|us|utiliz)",
        "loose",
    ),
)

_BUGS = (
    bug("causa|culpad", r"(?:a |o )?@[oa]?(?:[ -]raiz)?(?: d[oa]s? [^:]{1,80}?)? (?:era|foi|eram|estava)[:,]? "),
    bug(
        "causa|culpad",
        r"(?:a |o |achei a |encontrei a )?@[oa]?(?:[ -]raiz)?(?: d[oa]s? [^:]{1,80}?)?(?: e|:| -) ",
        "settled",
    ),
    bug("causa raiz", rf"(?:a )?@(?::| -) (?=.*{_PAST})"),
    bug("causad|provocad", rf"(?=.*\b{_BUG_WORDS}\b.{{0,60}} (?:era|foi|eram|foram) @)"),
    bug(
        " era| estava| foi| vinha d",
        rf"[oa] {_BUG_WORDS}(?: [\w ]{{1,40}}?)?@\w?[:,]? (?!corrigid|resolvid|reportad)",
        "settled",
    ),
    bug(
        "porque|por causa d|pois",
        r"(?=.*\b(?:\w+avam?|acontecia|ocorria|caia|falhou|quebrou|travou|\w+ando)\b.{0,80}@)",
        "settled",
    ),
    bug("causava|o que fazia|causando|por isso", rf"(?=.*{_PAST})(?=.*@)", "settled"),
    bug("achei|descobri|encontrei", rf"@(?: o {_BUG_WORDS})?(?: que|:| -|,) (?=.*{_PAST})", "settled"),
    bug(
        _FIXED,
        rf"(?:{_WE}|{_BUG_WORDS} |foi )@(?:mos|[oa])?:? (?=.*\b"
        rf"(?:\w{{2,}}[aei]ndo(?<!quando)(?<!trabalhando)(?<!passando)(?<!falhando)(?<!investigando)|porque|"
        rf"causad[oa]|ao \w+r)\b|.*{_PAST}|.*\b{_GRAVE}.* \w+ \w+|"
        rf".*\b{_BUG_WORDS}(?: [^,]{{1,50}})?(?::| -| que| em que| quando) )",
    ),
    bug(
        "corrigid|resolvid",
        rf"(?=.*\b{_BUG_WORDS}\b.{{0,60}} (?:foi|esta|foram) @[oa]s?(?:: | - | com | ao | \w+ndo ))",
    ),
    bug("bug|problema", r"o @(?: d[oa] [\w ]{1,30}?)? (?:era|estava):? (?=que |uma? |n?[oa]s? |x+\b)"),
    bug(", entao |o que |fazendo com que", rf"(?=(?>.*?{_PAST})(?>.*?@).*(?:{_PAST}|sse\b))", "suspect"),
    bug("solucao foi|correcao foi", r"a @ "),
)

PORTUGUESE = Language(
    _DECISIONS + _PREFERENCES + _BUGS,
    labels=(
        label(
            "decisao",
            "decis|decid",
            r"decis(?:ao|oes)(?: tomadas?| final)?|(?:decidimos|ficou decidido)(?: o seguinte)?",
        ),
        label(
            "decisao",
            "decidido|decisao|martelo",
            r"(?:\w+,? )?(?:(?:esta |ta )?decidido|decisao tomada|martelo batido)(?: entao)?",
        ),
        label(
            "diz",
            "changelog|historico|plano|passos|opcoes|exemplo|rascunho|sugest|mensagem",
            r".*\b(?:changelog|historico|plano|proximos passos|opcoes|exemplos?|rascunho|sugest\w+|"
            r"mensagem de commit)\b.*:|plano|proximos passos|opcoes",
        ),
        label("causa", "causa|problema", r"(?:a |o )?(?:causa(?:[ -]raiz)?|problema)"),
        label(
            "achei",
            "corrigi|resolvi|achei|encontrei",
            rf"(?:corrigi|resolvi|achei|encontrei)(?:do)?(?: [oa] {_BUG_WORDS}[\w -]{{0,30}})?",
        ),
    ),
    opening=(
        r"(?:(?:ok|entao|e|mas|tambem|bom|beleza|blz|sim|certo|ah|olha|enfim|hoje|ontem|agora|aqui|pessoalmente|"
        r"por favor|lembr[ae] que|lembrando que|so|ta|fechado|pronto|semana passada) )*|"
        r"(?:para|depois d\w+|apos|n[oa]s?|nes[st][ea]|em|durante|sobre|quanto a\w?|com base|quando (?:voce|for)) "
        r"(?:\S+ ){1,9}(?<!\bque )|(?:\S+ ){1,}(?:e|entao|mas|por isso) "
    ),
    unreal=(
        r"\b(?:se (?:[oa]s?|der|for|eu|voce|nao|ele|ela|isso|tudo|\w+(?:rmos|ssemos))|(?<!no )(?<!nesse )caso|"
        r"supon\w+|supondo|imagin[ea]|digamos|hipoteticamente|assim que|ate que|diz|disse|dizendo|falou|escreveu|"
        r"segundo [oa]|de acordo com|exemplo|traduz\w*|reescrev\w+|"
        r"(?:opcao(?: \w)?|proposta|ideia|alternativa|plano|sugestao|duvida)(?=:))\b"
    ),
    hedge=(
        r"\b(?:talvez|provavelmente|possivelmente|provavel|acho que|achei que|acredito|suspeito|pode ser|pode ter|"
        r"deve ser|parece|aparentemente|nao sei|sera que|em aberto|a definir|dependendo|brincadeira|k{3,})\b"
    ),
    aside=r"[,;] | - |\. | (?:porque|pois|ja que|entao|mas|e) ",
    question=(
        r"^(?:(?:e|mas|entao),? )?(?:por que|qual|quais|o que|quem|sera|como (?:e|que))\b|, (?:ne|certo|nao e)\W*$"
    ),
    request=r"(?:[,;]| -| entao) (?:entao )?(?:voce )?(?:pode|poderia|consegue|da para) ",
    passing=(
        r"\b(?:por enquanto|por ora|por agora|(?<!de )agora|(?<!de )hoje|amanha|des[st]a vez|"
        r"so (?:nes[st]|des[st])\w+|temporari\w+|ainda|rapidinho|para (?:testar|ver|debugar|depurar|reproduzir)|"
        r"[nd]?es[st][ea] (?:pr|teste|arquivo|funcao|metodo|caso|commit|branch|tarefa|linha|script|variavel|"
        r"componente|botao|exemplo|trecho)|linha \d+|almoco|almocar|[oa] (?:primeir|segund|terceir|ultim)[oa]|"
        r"primeiro\W*$|aqui\W*$)"
    ),
    lasting=r"\b(?:em tod[oa]s?|para tod[oa]s?|padrao|projeto|de vez|em geral|sempre|nunca)\b",
    common=r"(?:uma?|uns|umas|ess[ea]s?|est[ea]s?|isso|isto|aquel[ea]|seu|sua|outr[oa]|mesm[oa]|que)\b",
    chore=(
        r"(?:nao |de )?(?:olhar|ver|verificar|comecar|esperar|aguardar|adiar|deixar (?:para|isso)|conversar|discutir|"
        r"pensar|decidir|tentar|testar|investigar|pular|perguntar|rodar|ler|parar por|revisar|marcar|dar uma|"
        r"fazer isso|de \w+r)\b"
    ),
    vague=(
        "a o as os um uma de do da em no na por pelo pela para com que e isso isto esse essa este esta aquele aquela "
        "ele ela opcao abordagem plano ideia sugestao proposta solucao jeito forma versao alternativa primeira "
        "primeiro segunda segundo terceira ultima outra outro mesmo mesma sua seu voce sugeriu disse seguinte assim "
        "entao agora aqui nao sim usar fazer ir seguir b c d 1 2 3 4 bug erro problema favor simples mais nada "
        "pendente desconhecida ainda calma foco ritmo coisa coisas tudo algo reuniao discussao decisao assunto "
        "conversa segunda terca quarta quinta dia semana amanha hoje ontem depois logo tarde manha sexta almoco cafe "
        "pausa casa bem mal melhor certo errado tempo contato novo nova atual frente"
    ),
    former=(
        r"\b(?:originalmente|inicialmente|no (?:inicio|comeco)|antigamente|anos? atras|(?:outra|antiga) empresa|"
        r"emprego anterior|na epoca|arrepend\w+|mas (?:depois|agora))\b"
    ),
    retraction=(
        r"\b(?:esquece|esqueca|deixa para la|brincadeira|pensando (?:bem|melhor)|ignora isso|na verdade,? nao|"
        r"mentira)\b"
    ),
    recap=(
        r"\b(?:anteriormente|antes|ultima (?:vez|sessao)|semana passada|ja (?:decid|tinha|havia)\w+|vault|cofre|adr|"
        r"conforme|voce (?:disse|pediu|mencionou))\b"
    ),
    recall=(
        r"\b(?:o que|por que|qual|quando) (?:\w+ ){0,4}(?:decid|escolh|combin|defin|decisao)|\bme lembr[ae]\b|"
        r"\b(?:resum[ae]|recapitul\w+)\b"
    ),
    writing=(
        r"\b(?:traduz\w*|reescrev\w+)\b|\b(?:escrev[ae]|redi[jg][ae]|ger[ae]|me d[ae]|sugira) (?:\S+ ){0,4}"
        r"(?:e-?mail|post|anuncio|comunicado|mensagem|changelog|descricao|historia|exemplos?|modelo|frases?|"
        r"paragrafo|resposta)\b"
    ),
    pasted=(
        r"\b(?:traduz\w*|reescrev\w+|revis[ae]|resum[ae]|e-?mail|logs?|saida|erro|diz|disse|escreveu|mandou|colei|"
        r"rascunho|mensagem|artigo|comentario|texto|paragrafo|trecho|exemplos?|opcoes)\b"
    ),
    pointer=r"\b(?:corrigi|resolvi|consertei|arrumei) (?:isso|isto)\b",
    changed=r"\b(?:agora|troquei|adicionei|ajustei|mudei|alterei|removi|movi|coloquei|aumentei|atualizei)\b",
    fixed=(
        r"\b(?:corrigi(?!r)|resolvi|resolveu|consert(?:ei|ad)|arrumei|solucion(?:ei|ad)|a correcao\b|correcao:|"
        r"a solucao foi|volt(?:ou|aram) a|agora (?:\S+ ){0,4}(?:funciona|passa)|"
        r"(?:funciona|passa)\w* (?:agora|de novo)|sumiu|parou de|nao (?:acontece|ocorre) mais)"
    ),
    unfixed=(
        r"\b(?:nao (?:\w+ ){0,2}(?:corrig|resolv|consert|consegui|confirm|funcionou|adiantou)|"
        r"(?:ainda|continua) (?:esta |estou )?(?:falha|quebra|acontec|trava|ocorr|investig|dando|da erro)|"
        r"quer que eu (?:corrija|aplique)|vou (?:corrigir|consertar)|posso (?:corrigir|aplicar))"
    ),
    trouble=(
        r"\b(?:por ?que|bug|corri[gj]|consert|arrum|erro|falh|quebr|trav|lent[oia]|caiu|"
        r"nao (?:funciona|carrega|abre)|[45]\d\d)"
    ),
    trivial=(
        r"^(?!.*causa raiz).*\b(?:typos?|digitacao|lint\w*|formatacao|indentacao|ortografia|"
        r"imports? (?:nao usad|faltando)\w*|conflitos? de merge|avisos?|warnings?)\b"
    ),
)
