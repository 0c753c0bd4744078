package shell

import (
	"bufio"
	"io"
	"strings"
)

// Liner takes every tab for the Tab key, and cannot show one. So it is given spaces in their place, of two kinds that
// text does not hold, since every normal form of Unicode replaces them.
const (
	// shownTab is a tab in the line being edited.
	shownTab = "\u2000"
	// doubtfulTab comes before a Tab that had more input on its heels. That was either typed ahead, or pasted in a
	// terminal that does not mark pastes, and it stays as a tab unless it completes a word.
	doubtfulTab = "\u2001"
)

// A terminal that has been sent markPastes puts pasteStart and pasteEnd around what is pasted.
const (
	markPastes, unmarkPastes = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd     = "\x1b[200~", "\x1b[201~"
)

func showTabs(line string) string { return strings.ReplaceAll(line, "\t", shownTab) }

func restoreTabs(line string) string {
	return strings.NewReplacer(shownTab, "\t", doubtfulTab, "\t").Replace(line)
}

// relayKeys copies from the terminal to the editor until either fails, and marks the tabs that are not keys.
func relayKeys(editor io.Writer, terminal io.Reader) {
	in := bufio.NewReaderSize(terminal, 64<<10)
	out := bufio.NewWriter(editor)
	var recent string // the last few bytes
	pasting := false
	for {
		b, err := in.ReadByte()
		if err != nil {
			return
		}
		recent = recent[max(len(recent)+1-len(pasteStart), 0):] + string([]byte{b})
		if recent == pasteStart || recent == pasteEnd {
			pasting = recent == pasteStart
		}
		switch {
		case b == '\t' && pasting:
			_, _ = out.WriteString(shownTab)
		case b == '\t' && moreThanTabs(in):
			_, _ = out.WriteString(doubtfulTab + "\t")
		default:
			_ = out.WriteByte(b) // A bufio.Writer keeps its error for Flush.
		}
		if in.Buffered() > 0 {
			continue
		}
		if err := out.Flush(); err != nil {
			return
		}
	}
}

// moreThanTabs reports whether other input is waiting. Tabs alone are a key that was pressed twice, or held.
func moreThanTabs(in *bufio.Reader) bool {
	waiting, _ := in.Peek(in.Buffered())
	for _, b := range waiting {
		if b != '\t' {
			return true
		}
	}
	return false
}
