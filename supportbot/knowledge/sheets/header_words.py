"""The words that head columns, in English, Malay and Chinese. They belong to business, and to no one trade."""

from supportbot.knowledge.choices import Role

PRICE = (
    r"\b(?:prices?|pricing|harga|hrg|rrp|rsp|srp|retail|runcit|fees?|yuran|charges?|caj|upah|rates?|kadar|tariff?|fare|"
    r"tambang|bayaran|jual(?:an)?|sell(?:ing)?|sp)\b|(?:[零售单卖现原定])*价[格钱目位]?|[收学]费|费用?|零售"
)
# Words that leave a price's header a plain one.
PLAIN = (
    r"\b(?:list|nett?|unit|satu|1 ?(?:pcs?|unit)|customers?|pelanggan|"
    r"current|semasa|terkini|latest|new|baru|normal|biasa|usual|"
    r"asal|kedai|our|public|awam|walk[- ]?in|incl?|including|termasuk|sst|tax|end user|cash|tunai|in|dalam|20\d\d)\b|"
    r"元|门市|散客"
)
THE_PUBLIC = r"(?:walk[- ]?in|public|awam|customers?|pelanggan|end user|cash|tunai|现金|门市|散客)(?: ?\(?rm\)?)?"
# The shop's own figures: what it pays, earns or once charged.
COST = (
    r"\b(?:costs?|costing|cogs|kos|modal|hpp|cp|margins?|profits?|untung|"
    r"keuntungan|gp|mark ?up|suppliers?|pembekal|vendors?|"
    r"kilang|factory|landed|buying|(?:i|we) buy|buy price|purchase (?:price|cost)|"
    r"harga (?:beli|ambil)|beli(?! ?\d)|komisy?en|comm?(?:ission)?|"
    r"gaji|salary|wages?|payroll|payout|elaun|allowance|insentif|incentive|bonus|staff?|staf|"
    r"(?<!with )(?<!without )(?<!dengan )(?<!tanpa )(?<!\d )(?:pekerja|workers?|drivers?|pemandu)|"
    r"sub-?con\w*|outsourc\w+|internal|dalaman|sulit|rahsia|confidential|secret|do not|dont|jangan|"
    r"harga lama|old price|previous|last (?:price|year)|floor price|"
    r"lowest|terendah|bottom|min(?:imum)? price|harga min\w*)\b|"
    r"成本|本钱|[进来入拿][货价]|底价|[旧厂]价|利润|毛利|[净盈]利|赚|供应|供货|佣金|抽[成佣]|提成|分成|工[资钱]|薪|内部|保密|机密|自己看|不要给|勿"
)
FEE_OR_WAGE = r"\bupah\b"  # it is either what a customer pays for work, or what the worker is paid
# Classes of customer who pay less than the public.
TIER = (
    r"\b(?:dealers?|pengedar|ejen|agents?|agen|resellers?|stokis|stockists?|dropship\w*|distributors?|wholesale\w*|borong|pemborong|"
    r"trade|contractors?|kontraktor|corporate|korporat|panel|b2b|vip|members?|ahli|kawan|friends?|tier|"
    r"acc|accounts?|akaun|credit|kredit|team|partners?|rakan)\b|批发|代理|经销|同行|会员|熟客"
)
NOT_A_TIER = r"\b(?:non[- ]?members?|bukan ahli)\b|非会员"
OF_AN_AGE = r"\b(?:age[ds]?|umur|seniors?|warga|adults?|dewasa|child(?:ren)?|kids?|kanak)\b|[岁龄]"  # "Senior 60+"
# Figures that are no price.
COUNT = (
    r"\b(?:total|jumlah|amount|amaun|value|nilai|sold|terjual|sales(?! price)|"
    r"revenue|hasil|reorder|low stock|min stock|paid|dibayar|"
    r"received|bar ?code|points?|mata|rating|capacity|muatan|kapasiti|marks?|markah|score)\b|"
    r"\b(?:year|age|umur)\b(?! ?\d\d?\b)|"  # "Age 4" heads the price for that age
    r"总(?:[数额计价共]|$)|合计|金额|销量|条码"
)
# How a customer pays, or who does: a header with one of these is a price even beside the main one.
PAID_BY_CUSTOMER = (
    r"\b(?:sekali|once|one[- ]?(?:time|off)|deposit|cagaran|add[- ]?on|"
    r"extra|additional|tambahan|tambah|surcharge|regist\w+|"
    r"pendaftaran|daftar|adults?|dewasa|child(?:ren)?|kids?|kanak|budak|seniors?|warga|students?|pelajar|foreigners?|ladies|"
    r"men|women|lelaki|wanita|week(?:day|end)s?|hari biasa|hujung minggu|"
    r"peak|holidays?|cuti|express|ekspres|urgent|segera|"
    r"package|pakej|rent(?:al)?|sewa(?:an)?)\b|押金|[附另]加|加[急购]|报名|成人|[儿小]童|小孩|乐龄|平日|周末|假[期日]|配套|租"
)
PEOPLE = (
    r"\b(?:customers?|pelanggan|pembeli|clients?|klien|students?|pelajar|murid|patients?|pesakit|parents?|penjaga|guests?|tetamu|"
    r"tenants?|penyewa|members?|ahli|employees?|pekerja|staff?|staf|company|syarikat|pic|i/?c|nric|k/?p|address|alamat)\b|"
    r"顾客|客户|客人|学生|病人|姓名|员工|家长|地址"
)
BARE_NAME = r"(?:full )?name|nama(?: penuh)?|名字"
SUPPLIER = r"\b(?:suppliers?|pembekal|vendors?)\b|供应商"
COMPANY = (
    r"^(?:nama |customer )?(?:company|syarikat|debtor|business)(?: name)?$|"
    r"^account name$|^nama akaun$|^公司(?:名称?)?$"
)
SERIAL = r"(?:no|bil|num|s/?n|item no)\.?|#|序号?"
MONTH = (
    r"jan\w*|feb\w*|ma[cr]\w*|apr\w*|may|mei|jun\w*|jul\w*|aug\w*|ogo\w*|sep\w*|o[ck]t\w*|nov\w*|d[ei][cs]\w*|\d\d?月"
)

# For each kind of table, the roles that words suggest, in the order in which they are tried.
OF_OFFERS = {
    Role.PROMO_STARTS: (
        r"^(?=.*(?:promo|sale|offer|tawaran|valid|date|tarikh))(?=.*\b(?:starts?|from|mula)\b)|"
        r"^(?:mula|starts?|start date)$|开始"
    ),
    Role.PROMO_DATES: (
        r"^(?=.*(?:promo|sale|offer|tawaran|促销|优惠))(?=.*(?:date|tarikh|period|tempoh|\bends?\b|till?|until|hingga|tamat|期))|"
        r"\bvalid|\bsah\b|^(?:until|(?:se)?hingga|tamat|ends?|end date|tarikh tamat)$|有效期|截止"
    ),
    Role.BULK_FROM: r"^(?!.*(?:harga|price|rm))(?=.*\b(?:min\w*|qty|kuantiti)\b).*(?:borong|bulk|pukal)",
    Role.MINIMUM: (
        r"^(?:min(?:imum|ima)?\b\.?(?! ?sto[ck])|moq)|^(?:caj|tempahan|order) min|起订|最[少低](?:订|消费|数量)"
    ),
    Role.WARRANTY: r"warrant|waranti|jaminan|gerenti|guarantee|保[修固用家]",
    Role.FOR_SALE: r"^(?:status|published|active|aktif|for sale|available for sale|状态)\b",
    Role.STOCK: (
        r"(?<!low )(?<!min )sto(?:ck|k)|\bbaki\b|^(?:qty|quantity|kuantiti|bal|balance)\b|"
        r"on hand|availab|库存|存货|数量|现货"
    ),
    Role.CODE: r"(?<!bar)(?<!post)code|\bkod\b|\bsku\b|^model no|(?:part|item) no|编号|货号|型号|代码",
    Role.CATEGORY: r"categor|kategori|^jenis$|^type$|(?:^|item |product )group$|^kumpulan$|类别|分类|种类",
    Role.BRAND: r"brand|jenama|品牌|牌子",
    Role.REMARK: r"remark|\bnotes?\b|\bnota\b|catatan|\beta\b|comments?|备注",
    Role.PACK: r"\bisi\b|^(?:unit|uom|per|unit jual\w*)$|packing|pcs ?/|单位",
    Role.SIZE: r"size|saiz|ukuran|berat|weight|colou?r|warna|varia|option|pilihan|^pek$|尺[寸码]|重量|颜色|包装|份量",
    Role.DETAILS: (
        r"\bspecs?\b|specifi|spesifikasi|descri|keterangan|penerangan|butiran|detail|ciri|feature|includ|termasuk|example|contoh|"
        r"\b(?:date|tarikh|masa|time|tempoh|duration|durasi)\b|sesuai|suitable|"
        r"siap dalam|ready in|规格|说明|描述|内容|例如|适合|时[长间]"
    ),
    Role.NAME: (
        r"\bname\b|\bnama\b|product|produk|\bitems?\b|barang|perkara|servi[cs]|perkhidmatan|\btitle\b|\bmodel\b|"
        r"kelas|class|menu|pakej|package|^jenis |^type of|[品名]|项目|服务"
    ),
}
OF_RECORDS = {
    Role.QUANTITY: r"^(?:qty|quantity|kuantiti|ktt|bilangan|数量)\.?$",
    Role.CREDIT_LIMIT: r"(?:credit|cr\.?) limit|(?:had|limit) kredit|^limit(?: ?\(?rm\)?)?$|额度|信用限额",
    Role.TERMS: (
        r"^(?:terms|terma)$|(?:credit|payment) terms?|(?:terma|syarat) (?:bayaran|kredit)|tempoh kredit|账期|付款条件"
    ),
    Role.COMPANY: COMPANY,
    Role.TRACKING: r"track|jejak|kiriman|no\.? pos\b|\bawb\b|consignment|快递单|运单|追踪",
    Role.EMAIL: r"e-?mail|\be-?mel\b|电邮|邮箱",
    Role.PHONE: r"phone|\btel\b|telefon|\bfon\b|\bh/?p\b|whats ?app|wasap|\bwa\b|mobile|contact|电话|手机|联络",
    Role.DUE: (
        r"\beta\b|expect|estimat|jangka|\bdue\b|(?:delivery|ready|collection|pickup) date|^(?:siap|ready)$|"
        r"(?:tarikh|tkh) (?:hantar|siap|ambil|sampai|pasang)|install\w* date|预计|送货日|安装日|交货"
    ),
    Role.PLACED: r"date|tarikh|\btkh\b|日期",
    Role.STATUS: (
        r"^(?:order |job |delivery |\W*[^ -~]+ ?)?status"
        r"(?: (?:pesanan|order|job|kerja|tempahan|hantar|penghantaran|[^ -~]+))?$|"
        r"keadaan|kedudukan|peringkat|progress|^(?:订单)?状[态况]|进度"
    ),
    Role.NUMBER: (
        r"(?:\bno\b|nombor|number|#|\bid\b).*(?:order|pesanan|resit|invoi|job|tempahan|rujukan|kerja|tiket|akaun|bil\b)|"
        r"(?:order|invoice|inv|job|receipt|ref|so|do|booking|ticket|acc|account) ?(?:no\b|number|#|id\b)|"
        r"^(?:order|job|invoice|invois|resit|ref|rujukan)$|单号|编号"
    ),
    Role.BALANCE: (
        r"^(?:baki(?: tertunggak| hutang)?|(?:outstanding )?balance|outstanding|tunggakan|hutang|"
        r"欠款|[尚结]欠|尾款|余[额款])(?: ?\(?rm\)?)?$"
    ),
    Role.TIER: (
        r"^(?:price |customer )?(?:tier|level|group)$|^(?:jenis|kategori) pelanggan$|^(?:tahap|kategori) harga$|"
        r"^(?:客户|价格)?等级$|^客户类[别型]$"
    ),
    Role.PRIVATE: r"deposit|caj|charge|nama (?:pelanggan|pembeli)|customer",
    Role.TOTAL: r"total|jumlah|amount|amaun|^harga|^price|金额|总",
    Role.COURIER: r"courier|kurier|cara hantar|快递|物流",
    Role.ITEMS: (
        r"item|barang|produ[ck]|servi[cs]|perkara|butiran|descri|kerja|"
        r"\bwork\b|^(?:pesanan|tempahan)$|[货商产]品|项目|工作"
    ),
}
OF_DELIVERY = {
    Role.FREE_FROM: r"free|percuma|免",
    Role.LEAD_TIME: r"lead|anggar|sampai|jangka|estimat|days?\b|time|\beta\b|tempoh|hari|masa|jadual|时[间效]|天",
    Role.AREA: (
        r"area|kawasan|zone?\b|destina|lo[ck]a[st]i|tempat|negeri|state|"
        r"^(?:town|city|bandar|pekan)\b|daerah|region|poskod|postcode|地[区点]|区域|目的地"
    ),
    Role.METHOD: r"^(?:by|via|method|mode|cara|kaedah|courier|kurier|oleh)\b|方式",
    Role.NOTE: OF_OFFERS[Role.REMARK],
    Role.FIRST_KG: r"first.*kg|kg.*(?:first|pertama)|首",
    Role.EXTRA_KG: r"(?:next|extra|add|each|setiap|tambahan|per).*kg|kg.*(?:tambahan|seterusnya|berikut)|续",
    Role.SMALL_CHARGE: r"small|kecil|ringan|小",
    Role.LARGE_CHARGE: r"large|bulky|\bbig\b|besar|berat(?!.*kg)|大",
}
DELIVERY = (
    r"\b(?:delivery|shipping|postage|transport\w*|travel charge|(?:peng)?hantar(?:an)?|runner|pos|kurier|courier)\b|"
    r"[运送货邮]"
)
OF_QUESTIONS = {
    Role.QUESTION: r"^(?:questions?|soalan|pertanyaan|faq|q|topic|topik|tajuk)\b|^问题?",
    Role.ANSWER: r"^(?:answers?|jawapan|reply|response|balasan|a)\b|^[答回]",
}
SCHEDULE = (
    r"\b(?:roster|timetable|schedule|jadual|duty|bertugas|lead time|tempoh siap|turnaround|hours|waktu)\b|"
    r"时间表|值班|课程表"
)
# Numbers that a timetable may show.
PUBLIC_COUNT = (
    r"\b(?:kosong|availab\w+|vacan\w+|slots?|seats?|places?|muatan|capacity|pax|age|umur|days?|hari|hours?|jam|min\w*|"
    r"weeks?|minggu|tempoh|duration|room|bilik|cm|inch|inci|kg)\b|名额|空位|人数|天"
)
# A title, a tab or a file that is about the shop's own affairs.
BOOKKEEPING = (
    r"\b(?:cost(?:s|ing)|cost (?:price|sheet|list)|"
    r"harga (?:kos|modal|beli|lama|pembekal)|supplier (?:price|list|cost)\w*|"
    r"expenses?|(?:per)?belanja(?:an)?|payroll|gaji|salary|komisy?en|commissions?|profit|untung|debtors?|creditors?|hutang|"
    r"sulit|rahsia|confidential|internal|dalaman|staff only|stock ?take|attendance|kehadiran|(?:daily|monthly) sales|"
    r"sales report|jualan harian)\b|成本|进货|开销|支出|工资|薪|佣金|利润|内部|保密|机密"
)
OUT_OF_USE = r"\b(?:old|lama|backup|archive|arkib|draft|draf|jangan guna|do not use)\b|旧"
NO_MONEY = (
    r"\b(?:sto(?:ck|k)|inventor[yi]|size chart|carta saiz|measurements?|"
    r"ukuran|qty|quantity|kuantiti|cm|marks|markah)\b|库存|尺码表"
)
