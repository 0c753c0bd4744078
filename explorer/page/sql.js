// SQL as text: its keywords, its tokens, and quoting.

export const keywords = new Set(`abort action add after all alter always analyze and as asc attach autoincrement before
  begin between by cascade case cast check collate column commit conflict constraint create cross current current_date
  current_time current_timestamp database default deferrable deferred delete desc detach distinct do drop each else end
  escape except exclude exclusive exists explain fail filter first following for foreign from full generated glob group
  groups having if ignore immediate in index indexed initially inner insert instead intersect into is isnull join key last
  left like limit match materialized natural no not nothing notnull null nulls of offset on or order others outer over
  partition plan pragma preceding primary query raise range recursive references regexp reindex release rename replace
  restrict returning right rollback row rows savepoint select set table temp temporary then ties to transaction trigger
  unbounded union unique update using vacuum values view virtual when where window with without`.split(/\s+/));

export const identifier = (name) =>
  (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) && !keywords.has(name.toLowerCase()) ? name : `"${name.replaceAll('"', '""')}"`);

export const literal = (text) => `'${text.replaceAll("'", "''")}'`;

const token = new RegExp([
  /(?<comment>--.*|\/\*[^]*?(?:\*\/|$))/,
  /(?<string>'(?:[^']|'')*'?)/,
  /(?<number>\d[\w.]*)/,
  /(?<word>[\p{L}_][\p{L}\p{N}_]*)/u,
  /(?<other>"[^"]*"?|\s+|[^])/,
].map((part) => part.source).join("|"), "gu");

/** Cuts SQL into { kind, text }, with nothing left out. */
export function tokens(sql) {
  return Array.from(sql.matchAll(token), ({ 0: text, groups }) => ({ text, kind: Object.keys(groups).find((kind) => groups[kind]) }));
}
