package live

import (
	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sqlite"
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

func cellOf(codec *cell.Codec, v virtual.Value) (cell.Cell, error) {
	f, isFloat := v.Float()
	switch {
	case isFloat && codec.Class == cell.Real && codec.Memory.Size() == 8:
		return cell.OfFloat(f), nil
	case isFloat && codec.Class == cell.Text:
		return cell.Cell{Text: sqlite.RealText(f)}, nil
	}
	return codec.FromSQL(v.Any())
}

func wholeOf(v virtual.Value) (int64, bool) {
	if n, ok := v.Int(); ok {
		return n, true
	}
	return cell.Whole(v.Any())
}
