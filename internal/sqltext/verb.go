package sqltext

import "slices"

// Head returns up to n tokens of a statement from its verb on, which comes after any WITH clause.
func Head(statement string, n int) (head []Token) {
	depth, inWith := 0, false
	for t := range Tokens(statement) {
		switch {
		case len(head) == n:
			return head
		case len(head) == 0 && !inWith && t.Is("WITH"):
			inWith = true
		case inWith && t.Is("("):
			depth++
		case inWith && t.Is(")"):
			depth--
		case !inWith || depth == 0 && (t.Is("SELECT") || t.Is("VALUES") || isWrite(t)):
			inWith, head = false, append(head, t)
		}
	}
	return head
}

// Writes reports whether a statement's verb is one that changes rows. It is for choosing how to run a statement and
// report on it; what is allowed is the transaction's business.
func Writes(statement string) bool { return slices.ContainsFunc(Head(statement, 1), isWrite) }

func isWrite(verb Token) bool {
	return verb.IsAny("INSERT", "UPDATE", "DELETE", "REPLACE")
}
