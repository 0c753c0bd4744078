// Package sqlparse reads the part of SQL that can be compiled, and declines the rest. It is given only statements that
// SQLite has prepared, so it does not look for mistakes.
package sqlparse

// A Declined error names the construct that keeps a statement from being compiled.
type Declined struct {
	At        int // its offset in the text
	Construct string
}

func (d *Declined) Error() string { return d.Construct }

// Decline abandons the work on a statement, up to the function that deferred [Catch].
func Decline(at int, construct string) { panic(&Declined{at, construct}) }

// Catch turns a [Decline] into an error.
func Catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case *Declined:
		*err = p
	default:
		panic(p)
	}
}

// A Span is a part of the text.
type Span struct{ From, To int }

// A Name is an identifier without its quotes. It is absent if its span is empty.
type Name struct {
	Text string
	Span
}

// Given reports whether the name was written.
func (n Name) Given() bool { return n.To > n.From }

// A Verb says what a statement does.
type Verb uint8

// The verbs.
const (
	Select Verb = iota
	Insert
	Update
	Delete
)

// A Statement is one of any verb. The Query of an UPDATE has its FROM and WHERE, and a result for each of Columns.
type Statement struct {
	Verb    Verb
	With    []*CTE
	Target  Table
	Columns []Name
	Query   *Query
}

// A CTE is a named query of a WITH clause, or a view.
type CTE struct {
	Name         Name
	Columns      []Name
	Materialized bool
	Query        *Query
}

// A Query is a SELECT.
type Query struct {
	Text          Span
	With          []*CTE
	Results       []Result
	From          []*Table
	Where, Having *Expr
	GroupBy       []*Expr
	OrderBy       []Order
	Limit, Offset *Expr
}

// A Result is an expression, or else the * of one table or of all.
type Result struct {
	Expr  *Expr
	Alias Name
	Table Name
	At    int
}

// A Table is an item of a FROM clause, with the way that it joins those before it.
type Table struct {
	Span         // without its alias
	Name    Name // absent for a subquery
	InMain  bool // its name has a schema, so it is no CTE
	Args    []*Expr
	Query   *Query
	Alias   Name
	Left    bool
	Natural bool
	On      *Expr
	Using   []Name
}

// An Order is a term of an ORDER BY.
type Order struct {
	Expr             *Expr
	Desc, NullsFirst bool
}

// A Form is a kind of expression.
type Form uint8

// The forms, with the fields that they use.
const (
	Number    Form = iota // Text
	String                // Text
	Null                  //
	Parameter             // Text, and its Index from 0
	Column                // Table, Text, Quoted
	Operator              // Text in upper case, and one or two Args
	Call                  // Text in lower case, Args
	Cast                  // Text, one of Args
	Case                  // Args: a condition and a result in turn, and last the ELSE
	InList                // Args: the value, then the list
	InQuery               // one of Args, Query
	Exists                // Query
	Scalar                // Query, and the Index of its result
	Row                   // Args
)

// An Expr is an expression. Those that SQL defines by others, such as BETWEEN, are spelled out and share their operands.
type Expr struct {
	Form   Form
	At     int
	Text   string
	Quoted bool
	Table  Name
	Index  int
	Args   []*Expr
	Query  *Query
}
