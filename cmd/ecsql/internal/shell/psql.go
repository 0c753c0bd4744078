package shell

import "github.com/ecsql/ecsql/cmd/ecsql/internal/output"

// fromPsql returns the dot command that does the job of one of psql's, and leaves any other as it is.
func (s *Shell) fromPsql(name, argument string) (string, string) {
	// These two take on or off, and otherwise switch over.
	switched := func(isOn bool, on, off string) string {
		if argument == "on" || argument == "" && !isOn {
			return on
		} else if argument == "off" || argument == "" {
			return off
		}
		return argument
	}
	switch name {
	case `\?`, `\h`:
		return ".help", ""
	case `\q`:
		return ".quit", argument
	case `\i`:
		return ".read", argument
	case `\d`, `\d+`, `\dt`, `\dt+`:
		if argument == "" {
			return ".tables", ""
		}
		return ".schema", argument
	case `\timing`:
		return ".timer", switched(s.timer, "on", "off")
	case `\x`:
		return ".mode", switched(s.Printer.Format == output.Line, string(output.Line), string(output.Table))
	}
	return name, argument
}
