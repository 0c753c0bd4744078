package sheet

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ecsql/ecsql/loader/internal/source"
)

// A Notation is how the numbers of one sheet are written. Most numbers show by themselves which of the comma and the
// point is their decimal mark. 1,234 and 1.234 do not, and are read as the others are written.
type Notation struct {
	usual    byte          // the decimal mark that goes with the separator
	decimals map[byte]bool // marks that some number has for its decimal one
	groups   map[byte]bool // marks that some number has between its thousands
}

// Notation returns what the separator alone says of the numbers.
func (s *Sheet) Notation() *Notation {
	n := &Notation{usual: '.', decimals: map[byte]bool{}, groups: map[byte]bool{}}
	if s.separator == ';' {
		n.usual = ','
	}
	return n
}

var (
	numeral   = regexp.MustCompile(`^([-+\x{2212}]?)([\d.,' ]+)([eE][-+]?\d+)?$`)
	eitherWay = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	ungrouped = regexp.MustCompile(`^\d*([.,])\d+$`)
	grouped   = regexp.MustCompile(`^[1-9]\d{0,2}([.,' ])\d{3}(?:[.,' ]\d{3})*?(?:([.,])\d+)?$`)
)

// split returns the parts of a number as a spreadsheet prints it. digits is "" for any other text.
func split(text string) (sign, digits, exponent string) {
	text = strings.ReplaceAll(strings.Map(source.PlainSpace, text), "\u2019", "'")
	match := numeral.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return "", "", ""
	}
	return match[1], match[2], match[3]
}

// marks returns the marks that digits can only be read with, or 0 for one that they lack.
func marks(digits string) (group, decimal byte) {
	if match := ungrouped.FindStringSubmatch(digits); match != nil {
		return 0, match[1][0]
	}
	match := grouped.FindStringSubmatch(digits)
	if match == nil {
		return 0, 0
	}
	group = match[1][0]
	whole := digits
	if match[2] != "" && match[2] != match[1] {
		decimal = match[2][0]
		whole = digits[:strings.LastIndexByte(digits, decimal)]
	}
	for _, thousands := range strings.Split(whole, match[1])[1:] {
		if len(thousands) != 3 {
			return 0, 0
		}
	}
	return group, decimal
}

// Learn takes note of how one of the sheet's numbers is written.
func (n *Notation) Learn(text string) {
	_, digits, exponent := split(text)
	if digits == "" || exponent == "" && eitherWay.MatchString(digits) {
		return
	}
	group, decimal := marks(digits)
	n.groups[group] = true
	n.decimals[decimal] = true
}

// Plain returns a number with a decimal point and no marks between its thousands. Other text stays as it is.
func (n *Notation) Plain(text string, integer bool) (string, error) {
	sign, digits, exponent := split(text)
	group, decimal := marks(digits)
	if exponent == "" && eitherWay.MatchString(digits) {
		switch mark := decimal; {
		case n.isGroup(mark, digits, integer):
			group, decimal = mark, 0
		case !n.isDecimal(mark) || integer:
			return "", fmt.Errorf("%q is ambiguous (%s or %s); save the sheet without marks between thousands, or write another number of decimals",
				text, strings.Replace(digits, ",", ".", 1), strings.Replace(digits, string(mark), "", 1))
		}
	}
	if group == 0 && decimal == 0 {
		return text, nil
	}
	digits = strings.ReplaceAll(digits, string(group), "")
	return sign + strings.Replace(digits, string(decimal), ".", 1) + exponent, nil
}

func other(mark byte) byte {
	if mark == ',' {
		return '.'
	}
	return ','
}

func (n *Notation) isDecimal(mark byte) bool {
	if n.decimals[other(mark)] || n.groups[mark] {
		return false
	}
	return n.decimals[mark] || n.groups[other(mark)] || mark == n.usual
}

// isGroup asks more of a float than of an integer, for which the other reading would be a fault.
func (n *Notation) isGroup(mark byte, digits string, integer bool) bool {
	switch {
	case n.decimals[mark]:
		return false
	case n.groups[mark]:
		return true
	}
	return integer && (n.decimals[other(mark)] || mark != n.usual && !strings.HasSuffix(digits, "000"))
}
