import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classificoogle import load_model
from classificoogle.features.terms.variants import variant_fields, weighted_words
from classificoogle.reading.junk.cues import Cues
from classificoogle.reading.junk.detection import junk_code
from classificoogle.reading.junk.patterns import KINDS
from classificoogle.reading.reader import read_html, read_page
from tests.support.corpora import ROOT, STARTER, records
from tests.support.script_sites import LANDER, STOCK_SHELLS

MENU = "<nav>" + "".join(f"<a href=/{n}>Department number {n}</a> " for n in range(150)) + "</nav>"
FOOTER = "<footer>© Example Tools Ltd. All rights reserved. Registered in England.</footer>"
PROSE = "<p>Operators meet this every week, and the cause is rarely what it first seems to be. " * 4


def page(title, body="", head=""):
    return f"<html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def code_of(html):
    return junk_code(read_page(html))


PARKED = [
    page("shop.test is for sale", "<p>Make us an offer today."),
    page("shop.test", f"<h1>shop.test</h1><p>This domain may be for sale.{MENU}{PROSE}"),
    page("Welcome", "<p>This web page is parked free, courtesy of a registrar."),
    page("shop.test - Resources and Information", "<a href=/>Buy this domain</a>" + MENU),
    page("Domain for sale", "<h1>Get shop.test</h1><p>The domain name shop.test is for sale!"),
    page("shop.test", MENU, "<script src=//cdn.sedoparking.com/a.js></script>"),
    page("", "<p>This domain has expired. If you own it, contact your registrar to renew it."),
    page("laden.test", "<h2>Diese Domain steht zum Verkauf!</h2>"),
    page("A great name", f"<p>This domain is for sale. Buy this domain today.{PROSE}"),
    page("Account Suspended", "<h1>This Account has been suspended.</h1>"),
    page("Coming soon", PROSE, "<script src=//cdn.sedoparking.com/a.js></script>"),
    page("shop.test is for sale", MENU * 8),
    page("Apache2 Debian Default Page: It works", PROSE * 10),
    page("Welcome to nginx!", "<p>The web server is installed."),
]
WALLS = [
    page("Just a moment...", "<noscript>Enable JavaScript and cookies to continue</noscript>"),
    page(
        "Just a moment...", "<h1>shop.test</h1><p>Verifying you are human. This may take a while."
    ),
    page("Just a moment…", PROSE, "<script>window._cf_chl_opt = {}</script>"),
    page(
        "Attention Required! | Cloudflare",
        f"<h1>Sorry, you have been blocked</h1>{PROSE * 2}<p>Cloudflare Ray ID: 8a",
    ),
    page("shop.test", "<p>Please enable JS and disable any ad blocker"),
    page("", "Request unsuccessful. Incapsula incident ID: 12-34"),
    page(
        "Access Denied", "You don't have permission to access / on this server.<p>Reference #18.2"
    ),
    page("Shop", "<p>Sorry, we just need to make sure you’re not a robot."),
    page("Are you a robot?", "<p>Tick the box to go on."),
    page("Captcha", PROSE, "<script>window._cf_chl_opt = {}</script>"),
    page("Request blocked", PROSE, "<script>window._cf_chl_opt = {}</script>"),
    page("Security check", "<h1>Please verify you are a human</h1><div id=px-captcha></div>"),
]
ERRORS = [
    page("404Not Found", PROSE),
    page(
        "404 Not Found", "<h1>Not Found</h1><p>The requested URL /a was not found on this server."
    ),
    page(
        "Page not found – Example Tools", f"{MENU}<h1>Oops! That page can’t be found.</h1>{FOOTER}"
    ),
    page(
        "Example Tools", f"{MENU}<h1>404</h1><p>The page you are looking for does not exist.{PROSE}"
    ),
    page("Example Tools", f"{MENU}<p>Sorry, we couldn't find that page.{FOOTER}"),
    page(
        "Page Not Found: Example Tools",
        f"{MENU}<p>It looks like nothing was found at this location.{PROSE}",
    ),
    page("Error 404 (Not Found)", "<p>That's all we know."),
    page(
        "Error", "<h1>Something went wrong</h1><p>Please try again later, or write to our support."
    ),
    page("502 Bad Gateway", "<center><h1>502 Bad Gateway</h1></center><hr>nginx"),
    page("403 Forbidden", "<h1>Forbidden</h1>"),
    page("Database Error", "<h1>Error establishing a database connection</h1>"),
    page("Seite nicht gefunden | Laden", MENU),
    page("ページが見つかりません", "<p>トップへ戻る"),
    "Not found",
]
EXPLANATION = (
    "<h2>Why did this happen?</h2><p>Something in your browser's behaviour caught our attention. "
    "You may be clicking far faster than most of our human visitors do. Your network may be shared "
    "with a program that sends automated requests. An extension of yours may be stopping "
    "JavaScript from running. If you use a VPN or a proxy, please switch it off and reload. "
    "We limit such traffic so that the shop stays quick for all of our customers. This is no "
    "reflection on the person at the keyboard. If you manage this network, you can scan it for "
    "machines that have been taken over. If you think that we have blocked you in error, write "
    "to the help desk and quote the number below. The desk is open on working days from nine to "
    "five. Please make sure that your browser keeps cookies before you try once more. We are "
    "sorry that your request could not be served at once, and thank you for your patience."
)
WALLS += [page("Access denied", EXPLANATION), page("Are you a robot?", EXPLANATION)]
BANNER = (
    "<div><h2>We value your privacy</h2><p>We and our 412 partners use cookies to personalise "
    "content and to measure our audience. You can change your choices at any time in the privacy "
    "settings.</p><button>Accept all</button> <button>Reject all</button></div>"
)
CONSENT = [
    page("Before you continue", BANNER),
    page("The Daily Example", MENU + BANNER + FOOTER),
    page("Cookies", "<p>This website uses cookies. Please accept cookies to continue."),
    page("Laden", "<p>Wir verwenden Cookies für Werbung.</p><button>Alle akzeptieren</button>"),
]
LOGINS = [
    page("Log in", f"{MENU}<h1>Log in to continue</h1><form>Name <input> Password <input></form>"),
    page("Forum", f"{MENU}<p>You must be logged in to view this page.{FOOTER}"),
    page("Login required", "<p>Enter your name and password."),
    page("Members only", f"<p>This content is only available to members.{PROSE}"),
]
SHELLS = [
    page("Shop", "<div id=root>Loading...</div>"),
    page("Shop", f"{MENU}<main><p>Loading</p></main>{FOOTER}"),
    page("Dashboard", "<p>Loading your dashboard…</p><p>Please wait."),
    page("App", "<p>You need to enable JavaScript to run this app."),
]
DESCRIBED = f'<meta name="description" content="{"The best tools for every workshop. " * 4}">'
COPYRIGHT = (
    "<div>Copyright 2024 Example Tools Ltd, 1 High Street, Exampleton. VAT number 12345.</div>"
)
CONSENT += [page("Tools", BANNER + COPYRIGHT, DESCRIBED)]
SHELLS += [page("Tools", f"{MENU}<div>Loading...</div>", DESCRIBED), page("Loading...")]
LOGINS += [page("Sign in", f"<p>You need to sign in or sign up before continuing.{FOOTER}")]
ERRORS += [
    page(
        "Page not found - Linux Tips", "<p>Sorry, the page you are looking for could not be found."
    ),
    page("Example Tools: Page not found", f"{MENU}<p>Try the search above, or go home.{FOOTER}"),
    page("Example Tools", f"{MENU}<h1>We can't find what you're looking for</h1>{FOOTER}"),
    page("429 Too Many Requests", "<p>Slow down a little, and come back in a minute or two."),
    page("shop.test | 522: Connection timed out", f"{PROSE * 2}<p>Cloudflare Ray ID: 8a"),
]
HEADLINES = "".join(
    f"<li><a href=/{n}>Kernel release {n} brings new drivers</a>" for n in range(30)
)
IN_DATA = f'<script type="application/json">{{"body": "{PROSE}"}}</script>'
HONEST = [
    page("News", HEADLINES + BANNER),
    page("Basics", f"<p>We use cookies.<p>Copyright lasts for decades. {PROSE.replace('<p>', '')}"),
    page("News", f"{HEADLINES}<p>Loading..."),
    page("Bakery", "<p>Fresh bread, buns and cakes every morning from six.<p>We use cookies."),
    page("Operators", f"<div id=__next>Loading...</div>{IN_DATA}"),
    page("Forum", f"<h1>Error establishing a database connection</h1>{PROSE * 3}"),
    page("jane.test", f"{PROSE * 3}<p hidden>Please try again later."),
    page("Example Tools", "<p>We make chisels.<p hidden>Please try again later."),
    page(
        "Rye bread",
        f"{BANNER}<p>Mix the flour with the starter and leave it overnight. Shape the"
        " loaf in the morning, and bake it for an hour.",
    ),
    page("Cookie walls", "<p>A banner that says “we use cookies” is not consent under the law."),
    page("Drawing jobs", "<p>Listings for draughtsmen [requires JavaScript]."),
    page("Oat cookies", "<p>These cookies keep for a week."),
    page("Rye bread", f"{PROSE}<p>Loading comments..."),
    page("Loading dock levellers", "<p>For loading bays."),
    page("Log in", "<form>Name <input> Password <input> Forgot your password?</form>"),
    page("Tyres", "<p>Winter tyres, 16 inch. Log in to see prices."),
    page("Are you a robot?", f"<p>Captchas have annoyed the web for years.{PROSE * 3}"),
    page("Ada's page", "<p>Under construction."),
    page("shop.test", "<p>Fresh bread every morning."),
    page("Coming soon", "<p>Our new album is out in May, with a tour of twelve cities to follow."),
    page("Forbidden", "<p>A 1932 film about a librarian who falls for a married politician."),
    page("Access Denied - a novel", "<p>A thriller set in a data centre. Paperback, 320 pages."),
    page("Room 404", "<p>Office hours are on Tuesdays."),
    page("CS 404", "<h1>CS 404</h1>"),
    page("Error-correcting codes", "<p>Lecture notes."),
    page("Houses for sale", "<p>This cottage is for sale."),
    page(
        "Contact", "<form>Your message. Please confirm you are not a robot. <input></form>" + MENU
    ),
    page("How to fix 404 Not Found", "<p>The requested URL was not found on this server, it says."),
    page("404 Not Found - HTTP reference", f"<h1>404 Not Found</h1>{PROSE * 2}"),
    page("The parking business", f"<p>This domain is for sale, the banners say.{PROSE}"),
    page("Parked domains", "<p>They all say “this domain is for sale”, and earn from advertising."),
    page(
        "Just a moment: life behind bot walls", f"<p>Checking your browser before accessing.{PROSE}"
    ),
    page("Domain parking", "<p>A banner saying this domain is for sale is all that they show."),
    page("Page not found: kinder 404 pages", PROSE),
    page("Scraping notes", "<p>Look for <code>_cf_chl_opt</code> in the reply."),
    page(
        "Page not found | A design blog",
        f"<p>The page you requested could not be found.{PROSE * 6}",
    ),
]
SHELLS += [STOCK_SHELLS["Create React App"], page("App", "<script>build()</script>")]
APP = "<script src=/app.js></script>"
SHELLS += [
    page("Tools", f'{MENU}<div class="wide" id="app"></div>{FOOTER}', APP + DESCRIBED),
    page("Tools", "<div id=root><img src=spinner.gif></div>", APP),
    page("Tools", "<div id=root><div class=spinner></div></div><footer>© Tools</footer>", APP),
    page("Tools", f"<div id=__next>{MENU}<main></main></div>", APP),
    page("Tools", "<noscript><img src=counter.gif></noscript><main></main>", APP),
    page("Moved", "<p>One moment.", "<script>location.replace('/new')</script>"),
]
PARKED.insert(0, page("shop.test", "", LANDER))
HONEST += [
    page("Holiday photos", "<img src=beach.jpg>", APP),
    page("Holiday photos", f"<div id=__next>{MENU}<img src=beach.jpg></div>", APP),
    page(
        "Recipes",
        "<p><a href=/r>Rye bread</a>" * 40 + "<div id=app></div>",
        APP,
    ),
    page("Tools", "<iframe src=/catalogue></iframe>", APP),
    page("Tools", "<div id=root><p>We make chisels.</p></div>", APP),
    page("Tools", f"{PROSE}<div id=app></div>", APP),
    page("News", f"{HEADLINES}<div id=app></div>", APP),
    page("Tools", "<div id=root></div>", "<script type=application/ld+json>{}</script>"),
    page("Operators", f'<div id="__next"></div>{IN_DATA}', APP),
]
JUNK = {
    "parked_domain": PARKED,
    "bot_wall": WALLS,
    "login_wall": LOGINS,
    "error_page": ERRORS,
    "consent_wall": CONSENT,
    "loading_shell": SHELLS,
}


@pytest.mark.parametrize(
    ("code", "pages"),
    [*JUNK.items(), (None, HONEST)],
    ids=[*JUNK, "short pages and articles"],
)
def test_each_kind_gets_its_code(code, pages):
    assert [(html[:90], code_of(html)) for html in pages if code_of(html) != code] == []


@pytest.mark.parametrize("html", STOCK_SHELLS.values(), ids=STOCK_SHELLS)
def test_the_shell_that_a_framework_ships_is_known(html):
    assert junk_code(read_html(html)) == "loading_shell"


def test_plain_text_is_judged_too():
    assert junk_code(read_page(None, "This domain is for sale.")) == "parked_domain"


@given(st.sampled_from(PARKED[:-2] + WALLS + LOGINS + ERRORS + CONSENT + SHELLS))
def test_a_page_with_much_to_say_is_never_junk(html):
    assert code_of(html + PROSE * 7) is None


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
@settings(max_examples=30)
@given(data=st.data())
def test_whatever_a_pattern_finds_has_a_cue(kind, data):
    """Only pages with a cue have the patterns tried."""
    patterns = (getattr(kind, name, None) for name in ("sentence", "heading", "vague_sentence"))
    pattern = data.draw(st.sampled_from(list(filter(None, patterns))))
    letters = sorted(set(pattern.pattern + string.ascii_lowercase + string.digits + " .,-"))
    text = data.draw(st.from_regex(pattern.pattern, fullmatch=True, alphabet=letters))
    assert Cues([kind.cues]).groups_in(f"{text} ".encode()), text


@pytest.mark.parametrize("method", ["linear", "centroid"])
@pytest.mark.parametrize("strictness", [0, 0.5])
def test_supplied_junk_gets_a_result_that_says_what_it_is(method, strictness):
    model = load_model(ROOT / f"tests/released/1.0.0/{method}.model")
    for code, pages in JUNK.items():
        results = model.classify_many(pages, strictness=strictness)
        assert {(each.uncertain, each.uncertain_because) for each in results} == {(True, code)}


def test_no_starter_page_is_junk():
    assert {code_of(path.read_text()) for path in STARTER.rglob("*.html")} == {None}


@pytest.mark.slow
@pytest.mark.parametrize("corpus", ["webkb4", "wcxb", "news", "odp-computers", "unrelated"])
def test_every_real_page_has_words_and_at_most_one_in_a_hundred_is_set_aside(corpus):
    codes = []
    for record in records(corpus):
        document = read_page(record["html"])
        assert variant_fields(weighted_words(document, {}), "simple")["text"], record["id"]
        codes.append(junk_code(document))
    assert len(codes) - codes.count(None) <= 0.01 * len(codes)


@pytest.mark.parametrize(
    ("what", "code"),
    [("This Golf 1.6", None), ("My BMW 3.0i", None), ("golf16.co.uk", "parked_domain")],
)
def test_a_number_for_sale_is_no_domain(what, code):
    assert junk_code(read_html(f"<title>Used cars</title><p>{what} is for sale. Call us.")) == code


@pytest.mark.parametrize(
    ("title", "code"),
    [
        ("1.10", None),
        ("120.0.6099.5", None),
        ("example.org", "parked_domain"),
        ("192.0.2.1", "parked_domain"),
    ],
)
def test_only_a_host_in_the_title_is_a_sign(title, code):
    page = f"<title>{title}</title><p>This domain is for sale. " + "We bake rye bread daily. " * 24
    assert junk_code(read_html(page)) == code


@pytest.mark.parametrize(
    ("around", "code"),
    [("div", "loading_shell"), ("noscript", None), ("template", None), ("textarea", None)],
)
def test_a_script_that_never_runs_is_no_redirect(around, code):
    page = f"<p>Rye<{around}><script>location='/a'</script></{around}>"
    assert junk_code(read_html(page)) == code


def test_a_jump_within_the_page_is_no_redirect():
    assert junk_code(read_html('<script>location.href="#top"</script><p>Rye bread')) is None
