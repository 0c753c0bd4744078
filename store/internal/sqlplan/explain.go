package sqlplan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/store/internal/sqlparse"
)

// A Line is a row of EXPLAIN QUERY PLAN.
type Line struct {
	ID, Parent int
	Detail     string
}

// InMark follows a column in the words that a live table gives for its plan, if that takes the column's values from an IN.
const InMark = "(IN)"

// A loop is what SQLite's plan says of one source.
type loop struct {
	rank   int // among all the lines
	parent int
	left   bool
	ways   []string // the words after its alias: one, or else those of each term of an OR
	odd    bool     // the terms are not simply those that were written
}

// An explanation is SQLite's plan.
type explanation struct {
	lines []Line
	loops map[string][]*loop // by alias; several where SQLite has copied a subquery
}

func explain(lines []Line) *explanation {
	x := &explanation{lines: lines, loops: map[string][]*loop{}}
	byID := map[int]Line{}
	ors := map[int]*loop{}
	for rank, line := range lines {
		byID[line.ID] = line
		alias, words, isLoop := cutLoop(line.Detail)
		if !isLoop {
			continue
		}
		words, left := strings.CutSuffix(words, " LEFT-JOIN")
		l := &loop{rank: rank, parent: line.Parent, left: left}
		if term, inOr := strings.CutPrefix(byID[line.Parent].Detail, "INDEX "); inOr {
			or := byID[byID[line.Parent].Parent]
			if ors[or.ID] == nil {
				l.parent, ors[or.ID] = or.Parent, l
			}
			l = ors[or.ID]
			l.odd = l.odd || term != strconv.Itoa(len(l.ways)+1)
		}
		l.ways = append(l.ways, words)
		if !slices.Contains(x.loops[alias], l) {
			x.loops[alias] = append(x.loops[alias], l)
		}
	}
	return x
}

func cutLoop(detail string) (alias, words string, ok bool) {
	verb, rest, _ := strings.Cut(detail, " ")
	alias, words, _ = strings.Cut(rest, " ")
	words = strings.TrimSpace(strings.TrimPrefix(words, "EXISTS"))
	return alias, verb + " " + words, verb == "SCAN" || verb == "SEARCH"
}

// loopOf returns nil for a source that SQLite has left out or merged. Copies of a subquery must have the same plan.
func (x *explanation) loopOf(source *Source) *loop {
	loops := x.loops[source.alias]
	if len(loops) == 0 {
		return nil
	}
	for _, other := range loops[1:] {
		if other.parent == loops[0].parent || !slices.Equal(other.ways, loops[0].ways) || !slices.Equal(x.under(other.parent), x.under(loops[0].parent)) {
			sqlparse.Decline(source.at, "a subquery that SQLite plans in several ways")
		}
	}
	return loops[0]
}

// under returns the loops and sorts of one query.
func (x *explanation) under(parent int) (details []string) {
	for _, line := range x.lines {
		if line.Parent == parent && !strings.Contains(line.Detail, "SUBQUERY") {
			details = append(details, line.Detail)
		}
	}
	return details
}

// sorts reports whether a query sorts all its rows for a clause.
func (x *explanation) sorts(parent int, clause string) bool {
	return slices.Contains(x.under(parent), "USE TEMP B-TREE FOR "+clause)
}

// A liveWay is how a live table is read.
type liveWay struct {
	byHandle, byIndex bool
	in                []string // the columns whose values come from an IN
}

func readLiveWay(at int, words string) (w liveWay) {
	_, own, ok := strings.Cut(words, ":")
	if !ok || !strings.Contains(words, " VIRTUAL TABLE INDEX ") {
		sqlparse.Decline(at, "SQLite's plan "+strconv.Quote(words))
	}
	w.byHandle = strings.HasPrefix(own, "by handle")
	w.byIndex = strings.HasPrefix(own, "by index ")
	for word := range strings.FieldsSeq(own) {
		if name, marked := strings.CutSuffix(word, InMark); marked {
			w.in = append(w.in, name)
		}
	}
	return w
}

// A storedWay is how a lookup table or a subquery's rows are read.
type storedWay struct {
	searches  bool
	index     string
	automatic []string // the key of an automatic index
}

func readStoredWay(at int, words string) (w storedWay) {
	verb, using, _ := strings.Cut(words, " ")
	w.searches = verb == "SEARCH"
	name, key, _ := strings.Cut(strings.Replace(using, "COVERING ", "", 1), " (")
	switch {
	case name == "" || name == "USING INTEGER PRIMARY KEY" || name == "USING PRIMARY KEY":
	case strings.HasPrefix(name, "USING INDEX "):
		w.index = strings.TrimPrefix(name, "USING INDEX ")
	case strings.HasPrefix(name, "USING AUTOMATIC "):
		w.automatic = strings.Split(strings.TrimSuffix(key, "=?)"), "=? AND ")
	default:
		sqlparse.Decline(at, "SQLite's plan "+strconv.Quote(words))
	}
	return w
}
