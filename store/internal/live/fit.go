package live

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
	"slices"
	"time"

	"github.com/jmoiron/sqlx/reflectx"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A fitter gives a value the form in which database/sql can scan it into some Go type.
type fitter func(driver.Value) (driver.Value, error)

// A fitting is the fitter of one column.
type fitting struct {
	column int
	fit    fitter
}

var timeType = reflect.TypeFor[time.Time]()

// fitterFor returns nil for a type that takes values as they are.
func fitterFor(taker reflect.Type) fitter {
	if taker == reflect.TypeFor[schema.Handle]() {
		return fitHandle
	}
	t := reflectx.Deref(taker)
	if t.PkgPath() == "database/sql" && t.Kind() == reflect.Struct && t.NumField() == 2 { // NullInt64 and its kin
		t = t.Field(0).Type
	} else if reflect.PointerTo(t).Implements(reflect.TypeFor[sql.Scanner]()) {
		return nil
	}
	switch kind := t.Kind(); {
	case t == timeType:
		return fitTime
	case kind == reflect.Uint16 && reflect.PointerTo(t).Implements(reflect.TypeFor[enum]()):
		return enumFitter(t)
	case reflect.Bool <= kind && kind <= reflect.Uint64:
		return fitWhole
	}
	return nil
}

// fitWhole turns 2e6 into an integer. database/sql would print it with its exponent, and fail to read that.
func fitWhole(v driver.Value) (driver.Value, error) {
	if f, isFloat := v.(float64); isFloat {
		if n, whole := cell.Whole(f); whole {
			return n, nil
		}
	}
	return v, nil
}

// fitHandle takes NULL for none, as a ref does.
func fitHandle(v driver.Value) (driver.Value, error) {
	if v == nil {
		return int64(0), nil
	}
	return fitWhole(v)
}

func fitTime(v driver.Value) (driver.Value, error) {
	text, _ := v.(string)
	for _, layout := range []string{timeLayout, timeLayout + "Z07:00", time.RFC3339Nano, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return v, nil
}

type enum interface{ Values() []string }

// enumFitter turns names into their numbers.
func enumFitter(t reflect.Type) fitter {
	values := reflect.New(t).Interface().(enum).Values()
	return func(v driver.Value) (driver.Value, error) {
		name, isText := v.(string)
		if !isText {
			return v, nil
		}
		n := slices.Index(values, name)
		if n < 0 {
			return nil, sentinel.Errorf(state.ErrValue, "%.60q is not a value of %v", name, t)
		}
		return int64(n), nil
	}
}
