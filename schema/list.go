package schema

import (
	"database/sql/driver"
	"fmt"
	"iter"
	"reflect"

	"github.com/ecsql/ecsql/internal/cell"
)

// An Item is what a [List] can hold. A uint16 must be an enum.
type Item interface {
	~bool | ~int | ~int32 | ~int64 | ~float32 | ~float64 | ~string | ~uint16 |
		~struct{ X, Y float64 } | ~struct{ X, Y, Z float64 }
}

// A List is the value of a list field. It never changes, so versions of a world share it; its methods return new ones.
// The zero List is empty, and lists with equal items are ==. In SQL it is a JSON array.
type List[T Item] cell.Packed

// ListOf returns a list of the items.
func ListOf[T Item](items ...T) List[T] {
	size := itemSize[T]()
	if size == 0 {
		return packed[T](cell.PackStrings(len(items), func(i int) string { return reflect.ValueOf(&items[i]).Elem().String() }))
	}
	data := make([]byte, 0, len(items)*size+8)
	for i := range items {
		data = appendItem(data, reflect.ValueOf(&items[i]).Elem(), size)
	}
	return packed[T](string(data))
}

func packed[T Item](data string) List[T] { return List[T](cell.PackedOf(data)) }

func (l List[T]) data() string { return cell.Packed(l).Data() }

func (List[T]) itemType() reflect.Type { return reflect.TypeFor[T]() }

// itemSize returns the bytes that an item takes, or 0 for a string.
func itemSize[T Item]() int {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.String {
		return 0
	}
	return int(t.Size())
}

func appendItem(data []byte, v reflect.Value, size int) []byte {
	switch {
	case v.Kind() == reflect.Struct:
		for axis := range v.NumField() {
			data = cell.AppendFloat(data, v.Field(axis).Float(), 8)
		}
		return data
	case v.CanFloat():
		return cell.AppendFloat(data, v.Float(), size)
	case v.CanInt():
		return cell.AppendBits(data, uint64(v.Int()), size)
	case v.CanUint():
		return cell.AppendBits(data, v.Uint(), size)
	case v.Bool():
		return append(data, 1)
	}
	return append(data, 0)
}

func readItem(v reflect.Value, data string) {
	switch {
	case v.Kind() == reflect.Struct:
		for axis := range len(data) / 8 {
			v.Field(axis).SetFloat(cell.ReadFloat(data[8*axis : 8*axis+8]))
		}
	case v.CanFloat():
		v.SetFloat(cell.ReadFloat(data))
	case v.CanInt():
		v.SetInt(int64(cell.ReadBits(data)))
	case v.CanUint():
		v.SetUint(cell.ReadBits(data))
	default:
		v.SetBool(data[0] != 0)
	}
}

// Len returns the number of items.
func (l List[T]) Len() int {
	if size := itemSize[T](); size > 0 {
		return len(l.data()) / size
	}
	return cell.CountStrings(l.data())
}

// At returns item i, in constant time. It panics if there is none.
func (l List[T]) At(i int) (item T) {
	if i < 0 || i >= l.Len() {
		panic(fmt.Sprintf("schema: index %d is out of range for a list of %d", i, l.Len()))
	}
	v := reflect.ValueOf(&item).Elem()
	if size := itemSize[T](); size > 0 {
		readItem(v, l.data()[i*size:(i+1)*size])
	} else {
		v.SetString(cell.StringAt(l.data(), i))
	}
	return item
}

// All loops over the items and their positions.
func (l List[T]) All() iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for i := range l.Len() {
			if !yield(i, l.At(i)) {
				return
			}
		}
	}
}

// Items returns the items in a new slice.
func (l List[T]) Items() []T {
	items := make([]T, l.Len())
	for i := range items {
		items[i] = l.At(i)
	}
	return items
}

// Slice returns the items from start up to end, and panics where a slice would. Only a list of strings is copied.
func (l List[T]) Slice(start, end int) List[T] {
	if start < 0 || start > end || end > l.Len() {
		panic(fmt.Sprintf("schema: [%d:%d] is out of range for a list of %d", start, end, l.Len()))
	}
	if size := itemSize[T](); size > 0 {
		return packed[T](l.data()[start*size : end*size])
	}
	return packed[T](cell.PackStrings(end-start, func(i int) string { return cell.StringAt(l.data(), start+i) }))
}

// Append returns a copy with more items at its end.
func (l List[T]) Append(items ...T) List[T] {
	if itemSize[T]() > 0 {
		return packed[T](l.data() + ListOf(items...).data())
	}
	return ListOf(append(l.Items(), items...)...)
}

// With returns a copy in which item i is replaced. It panics if there is none.
func (l List[T]) With(i int, item T) List[T] {
	items := l.Items()
	items[i] = item
	return ListOf(items...)
}

func (List[T]) codec() (*cell.Codec, error) { return fieldOfType(reflect.TypeFor[List[T]]()).codec() }

// String prints the list as SQL shows it.
func (l List[T]) String() string {
	codec, err := l.codec()
	if err != nil {
		return fmt.Sprint(l.Items())
	}
	return codec.Format(cell.Cell{Text: l.data()})
}

// Value implements [driver.Valuer], so that a list can be an argument of SQL.
func (l List[T]) Value() (driver.Value, error) {
	text, err := l.MarshalJSON()
	return string(text), err
}

// MarshalJSON returns the array that SQL shows: a vector is an array of its axes, and an enum's value its name.
func (l List[T]) MarshalJSON() ([]byte, error) {
	codec, err := l.codec()
	if err != nil {
		return nil, err
	}
	list := cell.Cell{Text: l.data()}
	if err := codec.Check(list); err != nil {
		return nil, fmt.Errorf("the value is %w", err)
	}
	return []byte(codec.Format(list)), nil
}

// UnmarshalJSON reads what MarshalJSON wrote. As is usual, null changes nothing.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	return l.Scan(string(data))
}

// Scan implements [database/sql.Scanner]. It reads a JSON array, and NULL as the empty list.
func (l *List[T]) Scan(value any) error {
	codec, err := l.codec()
	if err != nil {
		return err
	}
	var list cell.Cell
	if value != nil {
		list, err = codec.FromSQL(value)
	}
	if err == nil {
		*l = packed[T](list.Text)
	}
	return err
}
