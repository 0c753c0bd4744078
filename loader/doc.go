// Package loader reads and writes a game as text files, and generates Go code for its components.
//
// A game is a folder. Its .components files declare components, each .template file is a recipe for entities, as is
// each row of a .templates.csv, and its .gameobjects files list entities; setup/, subsystems/ and migrations/ hold SQL.
// A [Mod] is another such folder. docs/files.md is the reference.
//
// [Load] reads and checks a folder. The [Game] has the schema to open a world with, and [Game.Populate] fills a new
// world. [Export] writes a world out as such a folder, and [Import] adds objects to a world that is running. [Check]
// tries a game's SQL too, and [Generate] writes Go types for a schema.
//
// A value is read from the text that was typed and the type of its field, never by YAML's own rules: in a string
// field, no and 010 are just that text. What could mean two things is a [Fault], and one run reports all of them.
//
// An export holds what the digest covers, and the counters. It does not hold transient components, subsystems, or what
// migrations made. [Exported] names the last, and a build of the export needs the game's migrations.
package loader
