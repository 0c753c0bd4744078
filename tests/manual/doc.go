// Package manual tests README.md and the pages under docs/: their code, their commands and their links.
//
// Each page is a subtest of TestPages, and has a scratch folder that starts with a copy of examples/, and is a module
// in a workspace with this checkout. Its fenced blocks are taken in order, by their kind:
//
//   - console: a line that starts with "$ " is a command, which bash runs with ecsql on its PATH. It goes on over the
//     next lines while bash finds it unfinished. The lines below it are its stdout and stderr, in which "…" matches any
//     text. A command may fail only if the page shows its last line. The working folder and $? carry over.
//   - go, sql or yaml, with a first line that is a comment holding only a relative path: the block is written to that
//     path in the scratch folder, for a later command to use.
//   - any other go: an excerpt of a test or of a file under examples/, equal but for white space. A line "// …" skips
//     any number of lines.
//   - any other yaml: an excerpt of a file in the repository, in which "# …" skips lines.
//   - any other sql: such an excerpt, in which "-- …" skips lines, or else a script that "ecsql world.db" must accept.
//   - sh: commands that need the checkout or an install. Each must stand in .ci/run or .ci/install.
//   - text: not checked. It is for diagrams, messages and synopses.
//
// A block of any other kind is a fault, as is a relative link to a file or a heading that does not exist.
package manual
