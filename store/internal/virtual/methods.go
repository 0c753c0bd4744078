package virtual

import (
	"strings"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// These are what SQLite holds: its own structure, and then the address of ours.
type (
	cTable struct {
		_  lib.Tsqlite3_vtab
		is uintptr
	}
	cCursor struct {
		_  lib.Tsqlite3_vtab_cursor
		is uintptr
	}
)

type table struct {
	Table
	module    *Module
	writer    Writer
	text      []bool // which columns are TEXT
	all, idle []*cursor
}

type cursor struct {
	Cursor
	module  *Module
	table   *table
	address uintptr
}

func tableAt(p uintptr) *table   { return at[table](at[cTable](p).is) }
func cursorAt(p uintptr) *cursor { return at[cursor](at[cCursor](p).is) }

func methods() lib.Tsqlite3_module {
	return lib.Tsqlite3_module{
		FiVersion: 1, FxCreate: callback(xCreate), FxConnect: callback(xConnect), FxBestIndex: callback(xBestIndex),
		FxDisconnect: callback(xDisconnect), FxDestroy: callback(xDisconnect), FxOpen: callback(xOpen), FxClose: callback(xClose),
		FxFilter: callback(xFilter), FxNext: callback(xNext), FxEof: callback(xEOF), FxColumn: callback(xColumn),
		FxRowid: callback(xRowid), FxUpdate: callback(xUpdate),
	}
}

// If this were xConnect itself, SQLite would let the module's name be used as a table.
func xCreate(tls *libc.TLS, db, module uintptr, argc int32, argv, out, message uintptr) int32 {
	return xConnect(tls, db, module, argc, argv, out, message)
}

func xConnect(tls *libc.TLS, db, module uintptr, argc int32, argv, out, _ uintptr) (code int32) {
	m := at[Module](module)
	defer m.contain(&code)
	found, definition := m.connect(libc.GoString(unsafe.Slice(at[uintptr](argv), argc)[argc-1]))
	if found == nil {
		return lib.SQLITE_ERROR
	}
	return withText(tls, definition, func(declaration uintptr) int32 {
		if code := lib.Xsqlite3_declare_vtab(tls, db, declaration); code != lib.SQLITE_OK {
			return code
		}
		p := allocate[cTable](tls)
		if p == 0 {
			return lib.SQLITE_NOMEM
		}
		t := &table{Table: found, module: m, text: textColumns(definition)}
		t.writer, _ = found.(Writer)
		m.tables = append(m.tables, t)
		at[cTable](p).is = addressOf(t)
		*at[uintptr](out) = p
		return lib.SQLITE_OK
	})
}

func textColumns(declaration string) []bool {
	text := []bool{false}
	for t := range sqltext.Tokens(declaration) {
		if t.Is(",") {
			text = append(text, false)
		} else if t.Is("TEXT") {
			text[len(text)-1] = true
		}
	}
	return text
}

func xDisconnect(tls *libc.TLS, p uintptr) int32 {
	for _, c := range tableAt(p).all {
		libc.Xfree(tls, c.address)
	}
	libc.Xfree(tls, p)
	return lib.SQLITE_OK
}

func xBestIndex(tls *libc.TLS, p, request uintptr) (code int32) {
	t, c := tableAt(p), at[lib.Tsqlite3_index_info](request)
	defer t.module.contain(&code)
	var info vtab.IndexInfo
	for i, k := range unsafe.Slice(at[lib.Tsqlite3_index_constraint](c.FaConstraint), c.FnConstraint) {
		op := operator(k.Fop)
		if lib.Xsqlite3_vtab_in(tls, request, int32(i), -1) != 0 {
			op = OpIN
		}
		if k.FiColumn >= 0 && t.text[k.FiColumn] && !isBinary(lib.Xsqlite3_vtab_collation(tls, request, int32(i))) {
			op = vtab.OpUnknown
		}
		info.Constraints = append(info.Constraints, vtab.Constraint{Column: int(k.FiColumn), Op: op, Usable: k.Fusable != 0, ArgIndex: -1})
	}
	t.module.sorting = lib.Xsqlite3_vtab_distinct(tls, request) == 0
	for _, o := range unsafe.Slice(at[lib.Tsqlite3_index_orderby](c.FaOrderBy), c.FnOrderBy) {
		info.OrderBy = append(info.OrderBy, vtab.OrderBy{Column: int(o.FiColumn), Desc: o.Fdesc != 0})
	}
	if !t.BestIndex(&info) {
		return lib.SQLITE_CONSTRAINT
	}
	usage := unsafe.Slice(at[lib.Tsqlite3_index_constraint_usage](c.FaConstraintUsage), c.FnConstraint)
	for i, k := range info.Constraints {
		usage[i].FargvIndex, usage[i].Fomit = int32(k.ArgIndex+1), libc.BoolUint8(k.Omit)
	}
	c.FidxNum, c.FidxFlags = int32(info.IdxNum), int32(info.IdxFlags)
	c.ForderByConsumed = libc.Bool32(info.OrderByConsumed)
	c.FestimatedCost, c.FestimatedRows = info.EstimatedCost, info.EstimatedRows
	if info.IdxStr != "" {
		c.FidxStr = lib.Xsqlite3_malloc(tls, int32(len(info.IdxStr)+1))
		if c.FidxStr == 0 {
			return lib.SQLITE_NOMEM
		}
		copy(unsafe.Slice(at[byte](c.FidxStr), len(info.IdxStr)+1), info.IdxStr+"\x00")
		c.FneedToFreeIdxStr = 1
	}
	return lib.SQLITE_OK
}

func isBinary(collation uintptr) bool { return strings.EqualFold(libc.GoString(collation), "BINARY") }

// operator knows only the comparisons.
func operator(op uint8) vtab.ConstraintOp {
	switch op {
	case lib.SQLITE_INDEX_CONSTRAINT_EQ:
		return vtab.OpEQ
	case lib.SQLITE_INDEX_CONSTRAINT_NE:
		return vtab.OpNE
	case lib.SQLITE_INDEX_CONSTRAINT_LT:
		return vtab.OpLT
	case lib.SQLITE_INDEX_CONSTRAINT_LE:
		return vtab.OpLE
	case lib.SQLITE_INDEX_CONSTRAINT_GT:
		return vtab.OpGT
	case lib.SQLITE_INDEX_CONSTRAINT_GE:
		return vtab.OpGE
	}
	return vtab.OpUnknown
}

// A correlated subquery opens a cursor for each row, so they are kept.
func xOpen(tls *libc.TLS, p, out uintptr) (code int32) {
	t := tableAt(p)
	defer t.module.contain(&code)
	if len(t.idle) == 0 {
		c := &cursor{t.NewCursor(), t.module, t, allocate[cCursor](tls)}
		if c.address == 0 {
			return lib.SQLITE_NOMEM
		}
		at[cCursor](c.address).is = addressOf(c)
		t.all = append(t.all, c)
		t.idle = append(t.idle, c)
	}
	c := t.idle[len(t.idle)-1]
	c.Open()
	t.idle = t.idle[:len(t.idle)-1]
	*at[uintptr](out) = c.address
	return lib.SQLITE_OK
}

func xClose(_ *libc.TLS, p uintptr) int32 {
	c := cursorAt(p)
	c.Close()
	c.table.idle = append(c.table.idle, c)
	return lib.SQLITE_OK
}

func xFilter(tls *libc.TLS, p uintptr, plan int32, _ uintptr, argc int32, argv uintptr) (code int32) {
	c := cursorAt(p)
	defer c.module.contain(&code)
	return c.module.report(c.Filter(int(plan), valuesAt(tls, argc, argv)))
}

func xNext(_ *libc.TLS, p uintptr) (code int32) {
	c := cursorAt(p)
	defer c.module.contain(&code)
	return c.module.report(c.Next())
}

func xEOF(_ *libc.TLS, p uintptr) int32 { return libc.Bool32(cursorAt(p).Done()) }

func xColumn(tls *libc.TLS, p, context uintptr, i int32) (code int32) {
	c := cursorAt(p)
	defer c.module.contain(&code)
	return c.module.report(c.Column(int(i), Result{tls, context}))
}

func xRowid(_ *libc.TLS, p, out uintptr) int32 {
	*at[int64](out) = cursorAt(p).Rowid()
	return lib.SQLITE_OK
}

func xUpdate(tls *libc.TLS, p uintptr, argc int32, argv, out uintptr) (code int32) {
	t := tableAt(p)
	defer t.module.contain(&code)
	w, args := t.writer, valuesAt(tls, argc, argv)
	var err error
	switch old, exists := args.At(0).Int(); {
	case w == nil:
		return lib.SQLITE_READONLY
	case argc == 1:
		w.Delete(old)
	case exists:
		err = w.Update(old, args.At(1), Values{tls, args.list[2:]})
	default:
		*at[int64](out), err = w.Insert(args.At(1), Values{tls, args.list[2:]})
	}
	return t.module.report(err)
}
