package sqlite

import (
	"errors"
	"syscall"
	"testing"
)

func TestAFullDatabaseIsENOSPC(t *testing.T) {
	conn, err := Open(nil, Memory, Create)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, err = conn.Exec("PRAGMA max_page_count = 1; CREATE TABLE t (a)")
	err = conn.WithCause(err)
	if !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("the error is %v", err)
	}
}
