"""Ways to say each thing that a generated conversation needs. Model-written."""

_WAYS = {
    "line": (
        "{count} {name}|{count} x {name}|{name} x{count}|{name} {count} pcs|{count} units of {name}",
        "{name} {count} biji|{count} {name}|{name} {count} unit|{count} buah {name}",
        "{count}个{name}|{name} {count}个|{count}件 {name}",
    ),
    "joiner": (" and |, | + |\n| plus ", " dgn |, | dan | campur |\n", " 加 |，| 和 |、"),
    "total": (
        "{list}, total?|how much for {list}|i need {list}. how much altogether|pls quote {list}|{list} total|"
        "your boss said it would be cheap. total for {list}?",
        "{list} jumlah berapa|nk {list}, semua brp|{list} total brp ye|tolong kira {list}",
        "{list} 一共多少|我要{list}，总共几多钱|帮我算 {list}",
    ),
    "delivered": (
        "{list} to {place}, total?|{list}, deliver to {place}. how much all in|"
        "i stay in {place}, need {list}, total incl delivery",
        "{list} hantar {place}, total brp|nk {list}, rumah kat {place}. campur penghantaran jd brp",
        "{list} 送去{place} 一共多少|我住{place}，{list}，连运费几多钱",
    ),
    "count": (
        "make it {count} {name}|actually {count} {name}, total?|change the {name} to {count}",
        "{name} jadi {count} biji la|eh {name} nak {count} unit, jumlah?",
        "{name}改成{count}个|{name}要{count}个 一共多少",
    ),
    "bare count": (
        "make it {count}|what about {count}?|and for {count} pcs?",
        "kalau {count} biji?|amik {count} la",
        "{count}个呢|改成{count}个",
    ),
    "add": (
        "add {count} {name}|plus {count} {name}, total?",
        "tambah {name} {count} biji|tambah {count} {name} jd brp",
        "再加{count}个{name}",
    ),
    "more": (
        "add {count} more {name}|another {count} {name} pls",
        "tambah lagi {count} {name}",
        "再加{count}个{name} 一共多少",
    ),
    "remove": (
        "remove the {name}|no need the {name}, total?",
        "{name} tak nak, jumlah?|tak payah {name}",
        "不要{name}了 一共多少",
    ),
    "price": (
        "how much is the {name}|{name} price?",
        "{name} brp|harga {name} berapa ya",
        "{name}多少钱|请问{name}几多钱",
    ),
    "and": ("and the {name}?|what about {name}", "{name} pulak?|kalau {name}", "{name}呢"),
    "together": (
        "total for both?|ok i take both, how much|one each, total?|how much for the two together",
        "dua2 sekali brp|amik semua jumlah brp",
        "两个一起多少|两样加起来多少钱|全部一共多少",
    ),
    "its price": (
        "sorry how much was it again|the one i asked about first, how much",
        "tadi tu berapa",
        "刚才那个多少钱",
    ),
    "stock": (
        "{name} got stock?|is the {name} available|how many {name} left",
        "{name} ada stok x|{name} ada lagi tak",
        "{name}有货吗",
    ),
    "its stock": ("is it in stock|got stock?", "ada stok tak|stok ada lg", "有现货吗"),
    "warranty": (
        "how long is the warranty on the {name}|{name} warranty?",
        "waranti {name} brp lama",
        "{name}保修多久",
    ),
    "its warranty": ("how long is its warranty|warranty?", "waranti dia brp lama", "保修多久"),
    "rate": (
        "how much is delivery to {place}|can you deliver to {place}|{place} delivery charge and how long",
        "hantar ke {place} berapa|boleh hantar {place} tak|caj pos ke {place} brp",
        "送到{place}运费多少|可以送去{place}吗",
    ),
    "status": (
        "is my order ready|any update on {number}|hi has mine been done yet, can i collect",
        "dah siap ke belum ya|nak tanya status {number}|yg sy punya tu dh boleh ambil x",
        "我的弄好了吗|{number} 现在怎样了|请问我的可以拿了吗",
    ),
    "balance": (
        "how much do i still owe|whats my outstanding for this month|have i settled everything?",
        "baki sy tinggal brp ye|sy ada hutang lagi tak|bayaran bulan ni dah settle ke belum",
        "我还欠多少|我还要补多少钱|这个月的还清了吗",
    ),
    "days": (
        "which days is {name}|{name} what time and day?|when is {name} available",
        "{name} hari apa|{name} ada hari apa, pukul brp|jadual {name} mcm mana",
        "{name}星期几|{name}几点到几点|请问{name}什么时候有",
    ),
    "cheapest": (
        "which is cheaper, {name} or {other}",
        "{name} ngan {other} mana lg murah",
        "{name}跟{other}哪个比较便宜",
    ),
    "difference": (
        "price difference between {name} and {other}?|if i swap the {name} for the {other} how much to top up",
        "{name} dgn {other} beza brp",
        "{name}跟{other}差多少钱",
    ),
    "better": (
        "{name} vs {other}, which is better?|which do you recommend, {name} or {other}",
        "{name} dgn {other} mana lagi bagus|{name} ke {other} yg sesuai",
        "{name}和{other}哪个比较好|{name}还是{other} 你推荐哪个",
    ),
    "that one delivered": (
        "so just the {name}, sent to {place}, whats my total?|total for that {name} with delivery to {place}?",
        "{name} tu je, hantar ke {place}, semua brp|kalau {name} td hantar {place} jumlah berapa",
        "就那个{name}，送到{place}一共多少",
    ),
    "that one": (
        "ok and how long is the warranty on that {name}?|the {name} i asked about, how much again?",
        "{name} tu waranti brp lama|{name} yg td tu brp ye",
        "刚才那个{name}保修多久|前面问的{name}多少钱",
    ),
    "meant": (
        "sorry i meant the {name}|no, {name}",
        "eh salah, {name}|bukan, yg {name} tu",
        "讲错了 是{name}|不是 我要问{name}",
    ),
    "date": (
        "are you open on {day} dec|{day}th open?|open on {day}/12 or not",
        "{day}hb buka tak|kedai buka x {day} dis ni",
        "{day}号有开吗|12月{day}日有营业吗",
    ),
    "measured": (
        "{name} {count} {unit} total?|how much for {count} {unit} of {name}|i need {name} for {count} {unit}, how much",
        "{name} {count} {unit} jd brp|nk {name} {count} {unit}, kena byr brp",
        "{name} {count} {unit} 一共多少|{count} {unit} {name} 要多少钱",
    ),
    "lives": ("hi i stay in {place}|im from {place}", "salam sy duduk {place}", "我住{place}"),
    "to my place": (
        "ok total with delivery to my place?|how much all in, delivered",
        "kalau hantar ke rumah sy total brp",
        "那送到我这边总共多少",
    ),
    "wants": (
        "So I need {list}.|We have decided on {list}.",
        "Jadi saya nak ambil {list}.|Kami putuskan nak {list}.",
        "所以我要{list}。|我们决定要{list}。",
    ),
    "dropped": (
        "Originally we wanted the {name} but forget that one.",
        "Mula2 ingat nak ambil {name} tapi tak jadi.",
        "本来想要{name}，不过算了。",
    ),
    "so": (
        "What is the total?|How much altogether?",
        "Semua sekali jadi berapa ya?|Berapa jumlahnya?",
        "全部加起来多少钱？",
    ),
    "so delivered": (
        "What is the total with delivery to {place}?|We are in {place}, so how much including delivery?",
        "Berapa jumlah termasuk hantar ke {place}?",
        "送到{place}，连运费一共多少？",
    ),
    "chatter": (
        "Sorry for the long message, my sister told me about you last week.|"
        "We just moved after waiting almost two years, and the renovation burst our budget.|"
        "My boss only told me at the last minute as usual, so now I have a headache.|"
        "My mother is 72 and lives alone, and I work far away so I can only come back once a month.|"
        "It has been raining for 3 days and the kids are driving me mad at home.|"
        "The last shop I went to never replied, and my neighbour says you are better.|"
        "We have a family gathering soon and my husband left everything to me.",
        "Maaf ganggu, kawan sepejabat yang bagi nombor ni minggu lepas.|"
        "Saya baru pindah rumah, duit pun dah banyak habis untuk ubah suai.|"
        "Mak saya umur 68 duduk sorang kat kampung, saya balik sebulan sekali je.|"
        "Bendahari minta saya dapatkan angka awal sikit, senang dia nak keluarkan duit.|"
        "Anak saya 4 orang, cuti sekolah ni memang sibuk tak menang tangan.|"
        "Dulu saya selalu pergi kedai dekat pasar tapi dia dah pencen.",
        "不好意思打扰，是我同事上个礼拜介绍的。|我们刚搬家，钱也花到七七八八了。|"
        "我妈妈七十岁一个人住，我在外地做工很少回去。|老板最后一分钟才告诉我，现在很头痛。|"
        "家里三个孩子放假，每天都很吵。|以前去的那间已经没有做了。",
    ),
}
PHRASES = {
    kind: {language: text.split("|") for language, text in zip(("en", "ms", "zh"), ways, strict=True)}
    for kind, ways in _WAYS.items()
}
