package live

import (
	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// These do what a codec does, but pass the usual numbers without boxing them.

func give(out virtual.Result, codec *cell.Codec, v cell.Cell) {
	switch {
	case codec.Class == cell.Real:
		out.Float(v.Float())
	case codec.Class == cell.Integer || codec.Class == cell.Ref && v.Bits != 0:
		out.Int(v.Int())
	default:
		out.Any(codec.ToSQL(v))
	}
}

func cellOf(codec *cell.Codec, v sqlvalue.Value) (cell.Cell, error) {
	isWord := codec.Memory.Size() == 8
	switch {
	case v.Kind == sqlvalue.Float && codec.Class == cell.Real && isWord, v.Kind == sqlvalue.Int && codec.Class == cell.Integer && isWord:
		return v.Cell, nil
	case v.Kind == sqlvalue.Float && codec.Class == cell.Text:
		return cell.Cell{Text: sqlite.RealText(v.Float())}, nil
	}
	return codec.FromSQL(v.Any())
}

func wholeOf(v virtual.Value) (int64, bool) { return v.Get().Whole() }
