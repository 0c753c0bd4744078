package schema

import (
	"fmt"

	"github.com/ecsql/ecsql/internal/cell"
)

// Scan implements [database/sql.Scanner], so that a ref that is NULL reads as none.
func (h *Handle) Scan(value any) error {
	n, whole := cell.Whole(value)
	if value != nil && !whole {
		return fmt.Errorf("%s is not a handle", cell.Describe(value))
	}
	*h = Handle(n)
	return nil
}
