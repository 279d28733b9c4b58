// The server words its messages for the command line. Here they name the dashboard's own controls.
// What only the person who starts the job can do keeps its command.

const FLAGS = { include: "Include", exclude: "Exclude", "max-pages": "Max pages", "max-depth": "Max depth" };
const KEYS = { articles: "Articles", follow: "Lists of articles", ignore: "Never fetch" };
const PHRASES = [
  [/(?<=(?:matches|them to|else to) )"(articles|follow|ignore)"/g, (_, key) => `“${KEYS[key]}”`],
  [/(?<=^|\s)--(include|exclude|max-pages|max-depth)(?![\w:-])/gm, (_, flag) => `“${FLAGS[flag]}”`],
  [/use --render auto/g, "set “Use a browser” on a new task"],
  [/add "render: auto" to the rules of its site/g, "set “Use a browser” in the rules of its site"],
  [/--render always renders them all/g, "set “Use a browser” to “For every page”"],
  [/run `streamspider watch accept [^`]+`/g, "press “Accept what is gone” on the watch's page"],
  [/see `streamspider status`/g, "see Tasks"],
  [/see `streamspider site list`/g, "see Sites"],
  [/start one with `crawl --watch NAME`/g, "give a new task a “Watch” name"],
  [/choose one with --spider\b/g, "choose another “Spider”"],
];

export const inDashboardWords = (text) => PHRASES.reduce((said, [phrase, words]) => said.replace(phrase, words), text);
