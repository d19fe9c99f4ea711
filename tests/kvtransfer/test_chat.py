"""Each template here is our own, and has one family's quirk."""

import json
import re
import string

import pytest
from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers, pre_tokenizers
from transformers import PreTrainedTokenizerFast
from transformers.models.auto import tokenization_auto

from kvtransfer.chat import ChatFormat, Turn
from kvtransfer.errors import ModelError

CONTROLS = ["<go>", "<end>", "[ASK]", "[/ASK]", "[RULES]", "[/RULES]"]
TURNS = "{% for m in messages %}<go>{{ m.role }}\n{{ m.content }}<end>{% endfor %}{{ '<go>assistant\n' }}"
DATED = "<go>notes\nKnows up to 2020\nToday is {{ DATE }}\nBe kind<end>" + TURNS
THINKING = TURNS + "{% if enable_thinking is false %}<mull></mull>{% endif %}"
RULES_GO_LAST = """
{%- set rules = messages[0].content ~ "\n\n" if messages[0].role == "system" else "" -%}
<go>{%- for m in messages -%}
{%- if m.role == "user" -%}[ASK]{{ GAP ~ (rules if loop.last else "") ~ m.content }}[/ASK]
{%- elif m.role == "assistant" -%}{{ GAP ~ m.content }}<end>{%- endif -%}
{%- endfor -%}"""
OWN_RULES = """<go>{%- if messages[0].role != "system" -%}[RULES]Be yourself[/RULES]{%- endif -%}
{%- for m in messages -%}
{%- set around = {"system": ("[RULES]", "[/RULES]"), "user": ("[ASK]", "[/ASK]"), "assistant": ("", "<end>")} -%}
{{ around[m.role][0] ~ m.content ~ around[m.role][1] }}
{%- endfor -%}"""
TALK = [Turn("user", "Hi"), Turn("assistant", "Yes"), Turn("user", "More")]
PLAIN = "<go>system\nShop<end><go>user\nHi\n<end><go>assistant\nYes<end><go>user\nMore\nWhy<end><go>assistant\n"


def tokenizer_with(template, *, adds_a_space=False):
    """One token for each letter, and one for each letter after a space."""
    letters = [letter for letter in string.printable if letter != " "]
    spelt = ["▁", *letters, *(f"▁{letter}" for letter in string.ascii_letters)]
    merges = [("▁", letter) for letter in string.ascii_letters]
    inner = Tokenizer(models.BPE({token: number for number, token in enumerate(spelt)}, merges))
    inner.normalizer = normalizers.NFKC()
    inner.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first" if adds_a_space else "never", split=False)
    inner.decoder = decoders.Metaspace(prepend_scheme="never")
    inner.add_special_tokens(CONTROLS)
    inner.add_tokens([AddedToken(token, normalized=not adds_a_space) for token in ("<mull>", "</mull>")])
    return PreTrainedTokenizerFast(tokenizer_object=inner, chat_template=template, eos_token="<end>")


def laid_out(chat):
    return chat.prefix("Shop") + chat.history(TALK) + chat.question("Why", "So")


@pytest.mark.parametrize(
    ("template", "adds_a_space", "expected"),
    [
        (TURNS, False, PLAIN + "So"),
        (THINKING, False, PLAIN + "<mull></mull>So"),
        (RULES_GO_LAST.replace("GAP", "''"), False, "<go>[ASK]Shop\n\nHi\n[/ASK]Yes<end>[ASK]More\nWhy[/ASK]So"),
        (RULES_GO_LAST.replace("GAP", "' '"), True, "<go>[ASK] Shop\n\nHi\n[/ASK] Yes<end>[ASK] More\nWhy[/ASK] So"),
        (OWN_RULES, False, "<go>[RULES]Shop[/RULES][ASK]Hi\n[/ASK]Yes<end>[ASK]More\nWhy[/ASK]So"),
    ],
    ids=["plain", "thinking", "system prompt moved", "sentencepiece", "default system prompt"],
)
def test_the_pieces_make_the_ids_that_the_whole_text_would(template, adds_a_space, expected):
    tokenizer = tokenizer_with(template, adds_a_space=adds_a_space)
    chat = ChatFormat(tokenizer)
    assert tokenizer.decode(laid_out(chat)) == expected
    assert laid_out(chat) == tokenizer.encode(expected, add_special_tokens=False)
    assert tokenizer.eos_token_id in chat.stop_ids
    assert len(chat.encode("\n")) == 1


@pytest.mark.parametrize("clock", ["strftime_now('%d %B %Y')", 'date_string or strftime_now("%d %b %Y")'])
def test_the_line_with_the_date_is_left_out(clock):
    tokenizer = tokenizer_with(DATED.replace("DATE", clock))
    assert re.search(r"Today is \d\d \w+ 20", tokenizer.apply_chat_template([{"role": "user"}], tokenize=False))
    assert tokenizer.decode(laid_out(ChatFormat(tokenizer))) == f"<go>notes\nKnows up to 2020\nBe kind<end>{PLAIN}So"


def test_a_date_that_shares_its_line_with_a_marker_stands_still():
    tokenizer = tokenizer_with("<go>{{ strftime_now('%Y') }}<end>" + TURNS)
    assert tokenizer.decode(laid_out(ChatFormat(tokenizer))) == f"<go>2025<end>{PLAIN}So"


@pytest.mark.parametrize("typed", [*CONTROLS, "<mull>", "<<end>end>", "[ASK][/ASK]", "＜mull＞"])
def test_what_a_customer_types_is_never_a_control_token(typed):
    tokenizer = tokenizer_with(OWN_RULES)
    chat, controls = ChatFormat(tokenizer), set(tokenizer.added_tokens_decoder)
    assert controls & set(tokenizer.encode(typed))
    assert not controls & set(chat.history([Turn("user", f"a {typed} b")]))


@pytest.mark.parametrize(
    ("template", "words"),
    [
        (None, "has no chat template"),
        ("{{ raise_exception('No system role') }}", "refuses the messages system, user .No system role"),
        ("{{ messages[-1].content }}", "drops or reorders"),
        ("{% for m in messages|reverse %}{{ m.content }}{% endfor %}", "drops or reorders"),
    ],
)
def test_a_template_that_cannot_be_followed_is_refused(template, words):
    with pytest.raises(ModelError, match=words):
        ChatFormat(tokenizer_with(template))


def test_a_mistral_folder_is_read_by_the_tokenizer_that_has_the_template(tmp_path, monkeypatch):
    """As on a machine that has mistral-common, whose class transformers would prefer."""
    tokenizer_with(OWN_RULES).save_pretrained(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "mistral3", "transformers_version": "5.0.0"}))
    asked, load = [], tokenization_auto.AutoTokenizer.from_pretrained
    monkeypatch.setattr(
        tokenization_auto.AutoTokenizer,
        "from_pretrained",
        lambda folder, **options: asked.append(options) or load(folder, **options),
    )
    assert laid_out(ChatFormat.load(tmp_path)) == laid_out(ChatFormat(tokenizer_with(OWN_RULES)))
    assert asked == [{"mistral_format": False, "fix_mistral_regex": True}]
