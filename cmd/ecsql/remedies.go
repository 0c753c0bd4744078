package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// withRemedies adds to the error of a tick that a bound has failed how to keep that from stopping the save for good.
func withRemedies(err error) error {
	tick, failedTick := errors.AsType[*subsystems.TickError](err)
	broken, ofRule := errors.AsType[*store.RuleError](err)
	if !failedTick || !ofRule || !errors.Is(broken, store.ErrBounds) {
		return err
	}
	where := "the subsystem that writes it"
	if len(tick.Subsystems) > 0 {
		where = strings.Join(tick.Subsystems, ".sql or ") + ".sql"
	}
	return fmt.Errorf(`%w
This tick will fail each time that it is tried. To get past it, do one of these:
  - declare %s.%s with "clamp: true", which brings a value back inside its bounds
  - start %s with "-- ecsql:isolated", so that a failure undoes that subsystem alone`, err, broken.Component, broken.Field, where)
}
