"""Sites whose pages scripts build, in the manner of the usual frameworks, and their static twins.

The shells have the markup that each framework's build gives. The scripts are not the frameworks.
"""

import json
from html import escape

from classificoogle.reading.reader import read_page
from tests.support.corpora import STARTER
from tests.support.sites import Reply, page

LANDER = '<script>window.onload=function(){window.location.href="/lander"}</script>'
_NEEDS = "<noscript>You need to enable JavaScript to run this app.</noscript>"


def _shell(head, body):
    return f'<!doctype html><html><head><meta charset="utf-8">{head}</head><body>{body}</body>'


STOCK_SHELLS = {
    "Create React App": _shell(
        '<meta name="description" content="Web site created using create-react-app"/>'
        '<title>React App</title><script defer="defer" src="/static/main.js"></script>'
        '<link href="/static/main.css" rel="stylesheet">',
        f'{_NEEDS}<div id="root"></div>',
    ),
    "Vite": _shell(
        '<title>Vite + Vue</title><script type="module" crossorigin src="/assets/index.js">'
        '</script><link rel="stylesheet" crossorigin href="/assets/index.css">',
        '\n  <div id="app"></div>\n',
    ),
    "Vue CLI": _shell(
        '<title>shop</title><script defer="defer" src="/js/app.js"></script>',
        "<noscript><strong>We're sorry but shop doesn't work properly without JavaScript enabled."
        '</strong></noscript><div id="app"></div>',
    ),
    "Angular": _shell(
        '<title>Shop</title><base href="/">',
        '<app-root></app-root><script src="main.js" type="module"></script>',
    ),
    "Next.js": _shell(
        '<noscript data-n-css=""></noscript><script src="/_next/main.js" defer=""></script>',
        '<div id="__next"></div><script id="__NEXT_DATA__" type="application/json">'
        '{"props":{"pageProps":{}},"page":"/","buildId":"b1","nextExport":true}</script>',
    ),
    "Next.js, app router": _shell(
        '<title>Create Next App</title><script src="/_next/app.js" async=""></script>',
        '<!--$!--><template data-dgst="BAILOUT_TO_CLIENT_SIDE_RENDERING"></template><!--/$-->'
        "<script>(self.__next_f=self.__next_f||[]).push([0])</script>",
    ),
    "Nuxt": _shell(
        '<script type="module" src="/_nuxt/entry.js" crossorigin></script>',
        '<div id="__nuxt"></div><div id="teleports"></div><script>window.__NUXT__={}</script>',
    ),
}


def script(code, **options):
    return Reply(code, content_type="text/javascript; charset=utf-8", **options)


def data(value, **options):
    return Reply(json.dumps(value), content_type="application/json", **options)


def shell(code):
    """One that runs this code, with `show(text)` at hand."""
    show = "const show = (text) => document.querySelector('#root').append(text);"
    return _shell("<title>App</title>", f'<div id="root"></div><script>{show}{code}</script>')


def static_site(title, text):
    return {"/": page(escape(title), escape(text))}


def react_site(title, text):
    """A deferred bundle that shows a placeholder, asks an API, and builds the elements."""
    bundle = """
      const root = document.getElementById("root");
      root.textContent = "Loading...";
      fetch("/api/page").then((reply) => reply.json()).then(({title, text}) => {
        document.title = title;
        root.replaceChildren(Object.assign(document.createElement("p"), {textContent: text}));
      });"""
    return {
        "/": STOCK_SHELLS["Create React App"],
        "/static/main.js": script(bundle),
        "/api/page": data({"title": title, "text": text}, delay=0.05),
    }


def vue_site(title, text):
    """A module whose router loads a view's styles, then imports the view."""
    entry = """
      const link = Object.assign(document.createElement("link"), {rel: "stylesheet"});
      link.href = "/assets/home.css";
      await new Promise((onload) => document.head.append(Object.assign(link, {onload})));
      const view = await import("./home.js");
      document.title = view.title;
      document.querySelector("#app").innerHTML = view.template;"""
    template = json.dumps(f"<p>{escape(text)}</p>")
    view = f"export const title = {json.dumps(title)}, template = {template};"
    return {
        "/": STOCK_SHELLS["Vite"],
        "/assets/index.js": script(entry),
        "/assets/home.js": script(view),
    }


def next_site(title, text):
    """A runtime that adds the script of the page's chunk, which posts a query for its data."""
    runtime = """
      const {buildId} = JSON.parse(document.getElementById("__NEXT_DATA__").textContent);
      const src = `/_next/${buildId}/index.js`;
      document.head.append(Object.assign(document.createElement("script"), {src}));"""
    chunk = """
      fetch("/graphql", {method: "POST", body: "{page}"}).then((reply) => reply.json())
        .then(({title, text}) => setTimeout(() => {
          document.title = title;
          document.getElementById("__next").appendChild(document.createElement("p")).append(text);
        }, 20));"""
    return {
        "/": STOCK_SHELLS["Next.js"],
        "/_next/main.js": script(runtime),
        "/_next/b1/index.js": script(chunk),
        "/graphql": data({"title": title, "text": text}),
    }


BUILDERS = (react_site, vue_site, next_site)


def twin_lists(sites, pages):
    """Links to a site for each title and text, of which scripts build every fifth, and to twins."""
    twins = [sites.add(static_site(*each)).url() for each in pages]
    mixed = [
        twins[place] if place % 5 else sites.add(BUILDERS[place // 5 % 3](*each)).url()
        for place, each in enumerate(pages)
    ]
    return mixed, twins


def starter_texts(count):
    """The titles and texts of so many starter pages, from all categories."""
    paths = sorted(STARTER.glob("*/*.html"))
    pages = (read_page(paths[place * 7 % len(paths)].read_bytes()) for place in range(count))
    return [(each.title, each.body) for each in pages]
