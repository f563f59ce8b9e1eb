import pytest
from hypothesis import given
from hypothesis import strategies as st

import textnb
from textnb.readers.html import Page


def words(html):
    return Page(html).text.split()


@pytest.mark.parametrize(
    "html",
    [
        "V<span>ia</span>gra now",
        "Via<wbr>gra<br>now",
        "V<mark>i</mark><x>a</x><ins>g</ins><!-- no -->ra<p>now",
        "<table><tr><td><B>Via</B><a href=x>gra</a><td>now</table>",
        "Vi<div style='display:inline'>ag</div>ra<span style='display:block'>now</span>",
        "Vi<div style='display:none'>x</div>a<span style='font-size:0'>y</span>g<br hidden>ra now",
        "Vi<bdo dir=rtl><b>rga</b></bdo>a <i dir=rtl>now</i>",
        "<style>p {}</style><script>x()</script><template>no</template>&#86;iagra&nbsp;now",
    ],
)
def test_only_what_parts_words_on_screen_parts_them_in_files_and_in_mail(html, tmp_path):
    (tmp_path / "page.html").write_text(html)
    (tmp_path / "note.eml").write_text(f"Content-Type: text/html\n\n{html}")

    texts = [textnb.read(tmp_path / name, labels="ignored").collect().texts[0] for name in ("page.html", "note.eml")]

    assert [text.split() for text in texts] == [["Viagra", "now"]] * 2


@pytest.mark.parametrize(
    "opening",
    [
        "<div hidden>",
        "<div style='DISPLAY : /* a */ None !important; display: block'>",
        "<div style='display:none'><p style='display:block'>",
        "<div style='visibility:hidden'><b>",
        "<div style='font-size:1px'>",
        "<div style='font-size:10%'>",
        "<div style='font: 700 0pt/20px Arial'>",
        "<div style='opacity:0'>",
        "<div style='color:transparent'>",
        "<div style='color:rgba(0,0,0,0)'>",
        "<div style='color:rgb(255, 255, 250)'>",
        "<div style=color:WHITE>",
        "<div style='background-color:#036'><font color=003366>",
        "<div style='background:teal'><i style='color:teal'>",
        "<div style='max-height:0;overflow:hidden'>",
        "<div style='position:absolute;left:-9999px'>",
        "<div style='text-indent:-999em'>",
        "<div style='clip:rect(0,0,0,0)'>",
        "<div style='font-size:calc(0vw)'>",
        "<div style='color:hsl(0 0% 100%)'>",
        "<div style='color:#00000000'>",
        "<div style='background:no-repeat #000080;color:navy'>",
        "<div style='-webkit-text-fill-color:azure'>",
        "<div style='height:0;overflow-y:auto'>",
        "<div style='position:fixed;right:9999px'>",
        "<div style='transform:translateX(-9999px)'>",
        "<div style='transform:scale(0.01)'>",
        "<div style='filter:opacity(0%)'>",
        "<div><dialog>",
        "<style>div b.a {display:none}</style>" + "<i></i>" * 500 + "<div><b class=a>",
        "<div style='color:red;background:currentcolor'>",
        "<div style='color:white;background:none repeat scroll 0 0'>",
        "<style>i ~ :is(.a, b):not(.c) {display:none}</style><div><i></i><b>",
        "<style>.a {display:none}" + ".b {color:red}" * 1000 + "</style><div class=a>",
        "<style>.a {display:none}</style>" + "<wbr>" * 30_000 + "<div class=a>",
        "<style>@media screen and (min-width: 1px) { i + b:last-child {display:none} }</style><div><i></i><b>",
        "<style>h1, .a {display:none}</style><div class='b a'>",
        "<style><!-- @media screen { #a b { font-size: 0 } } --></style><div id=a><b>",
        "<style>.a {display:none} div {display:block}</style><div class=a>",
    ],
    ids=lambda opening: opening[:80],
)
def test_text_that_styles_hide_is_set_apart(opening):
    page = Page(f"before {opening}filler</div> after")

    assert (page.text.split(), page.hidden) == (["before", "after"], ["filler"])


@pytest.mark.parametrize(
    "opening",
    [
        "<div style='font-size:0'><p style='font-size:14px'>",
        "<div style='visibility:hidden'><p style='visibility:visible'>",
        "<table><td bgcolor=navy><font color=white>",
        "<body bgcolor=black text=white>",
        "<div style='background:#fff url(dark.png);color:#fff'>",
        "<div style='color:white'><a href=x>",
        "<div style='height:0'>",
        "<dialog open>",
        "<div style='color:white;background:linear-gradient(white, navy)'>",
        "<div style='color:oklch(0.2 0 0);transform:translate(-50%,-50%);filter:opacity(0.5)'>",
        "<style>@media (min-width:600px) { .a {display:none} }</style><div class=a>",
        "<div style='font-size:0.8em;opacity:.5;margin-left:-10px'>",
        "<div style='display:none;display:block'>",
        "<style>@media (max-width:600px) { .a {display:none} }</style><div class=a>",
        "<style>.a:hover, .b .a {display:none}</style><div class=a>",
        "<style>.a {color:#fff} .b {background:#000}</style><div class='a b'>",
    ],
)
def test_text_that_can_be_seen_is_kept(opening):
    assert words(f"{opening}offer") == ["offer"]


@pytest.mark.parametrize(
    "opening",
    [
        *(
            f"<div style='{style}'><b>"
            for style in (
                *("background:#000", "color:var(--c)", "color:#bbb", "color:rgba(0,0,0,.2)", "d\\69splay:none"),
                *("font-size:calc(2px - 2px)", "font-size:6px", "line-height:0", "letter-spacing:-1em", "zoom:.1"),
                *("height:18px;overflow:hidden", "-webkit-transform:rotateY(90deg)", "padding-left:9999px"),
                *("position:absolute", "display:table-column", "display:none;" + "top:0;" * 1000),
            )
        ),
        "<div><details>",
        "<div><svg><text>",
        "<style>html body div.a {display:none}</style><div class=a>",
        "<style>@supports (top:0) { .a {display:none} }</style><div class=a>",
        "<style>body { .a {color:white} }</style><div class=a>",
    ],
    ids=lambda opening: opening[:60],
)
def test_text_that_may_be_hidden_is_kept_but_in_doubt(opening):
    page = Page(f"before {opening}filler</div> after")

    assert (page.text.split(), page.sure_text.split()) == (["before", "filler", "after"], ["before", "after"])


@pytest.mark.parametrize(
    "opening",
    [
        "<div style='font-size:0;line-height:0'><p style='font-size:14px;line-height:1.4'>",
        "<div style='max-width:600px;width:calc(28000% - 167400px);overflow:hidden;margin:0 auto;padding:0 5%'>",
        "<div style='color:#757575;text-transform:uppercase;transform:none;opacity:1;font-family:var(--f)'>",
        "<style>.footer .text p {color:#fff} a:hover {opacity:.5}</style><div class=text><p><a href=x>",
        "<style>@media (prefers-color-scheme: dark) { p {color:#fff} }</style><p>",
        "<style>@media (max-width:480px) { p {font-size:16px;width:100%} }</style><p>",
        "<body background=paper.gif>",
    ],
)
def test_the_usual_layouts_of_newsletters_leave_no_doubt(opening):
    assert Page(f"{opening}offer").sure_text.split() == ["offer"]


@pytest.mark.parametrize("markup", ["<div>", "<p><b x=%d></p>", "<i></i>", "<table><td>", "<body a%d b%d c%d d%d>"])
def test_endless_markup_is_read_to_its_end(markup):
    html = "".join(markup.replace("%d", str(number)) for number in range(30_000))

    assert words(f"start {html} end") == ["start", "end"]


@pytest.mark.parametrize(("selector", "markup"), [("div:has(p) div", "<div>"), ("i:nth-child(9999) ~ i", "<i></i>")])
def test_a_selector_that_would_take_minutes_is_not_followed(selector, markup):
    assert words(f"<style>{selector} {{display:none}}</style>{markup * 3000}end") == ["end"]


@pytest.mark.parametrize(
    "html", ["<p><font color=white><p>filler</font>offer", "<font color=white><p>filler</font>offer"]
)
def test_badly_nested_fonts_reach_as_far_as_in_a_browser(html):
    assert words(html) == ["offer"]


def test_endless_attributes_are_passed_over():
    attributes = " ".join(f"a{number}" for number in range(100_000))

    assert words(f"before<p title='>' {attributes}>after") == ["before", "after"]


STYLES = ["color:", "font-size:", "background:", "opacity:", "rgb(", "#", "1", "e9", ".", "%", ")", ";", "{", "}", "/*"]
STYLES += ["color:hsl(", "color:hwb(", "1e999", "none", " ", ","]


@given(st.lists(st.sampled_from(STYLES)).map("".join))
def test_any_style_shows_a_word_or_hides_it(style):
    page = Page(f"<style>{style}</style><p style='{style}'>word")

    assert page.text.split() + page.hidden == ["word"]


@pytest.mark.parametrize(
    "html",
    [
        "<link rel=Stylesheet href=dark.css><p style='color:#fff'>one<p>two",
        "<style>p {opacity:0;animation:fade-in 1s forwards}</style><p>one<p>two",
        "<style media=print>.a {display:none}</style><p class=a>one<p class=a>two",
        "<style media='(prefers-color-scheme: dark)'>p {color:#fff}</style><p>one<p>two",
        "<style>html body div {background:#222} p {color:#fff}</style><div><p>one<p>two",
        "<style>.a {font-size:0} .a .b p {font-size:15px}</style><div class=a><div class=b><p>one<p>two",
        "<style>.a {display:none} @media (min-width:600px) { .a {display:block} }</style><div class=a><p>one<p>two",
    ],
)
def test_text_is_not_dropped_if_a_rule_that_is_not_followed_may_show_it(html):
    assert words(html) == ["one", "two"]
