package sqlite

import (
	"errors"
	"path/filepath"
	"testing"
)

func TestWritingBackEarlyKeepsWhatIsWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	writer, err := Open(nil, path, Create)
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	if writer.WriteBackEarly(WAL) {
		t.Error("it took effect without a WAL")
	}
	_, err = writer.Exec("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; CREATE TABLE t (data)")
	if err != nil || !writer.WriteBackEarly(WAL) || !writer.WriteBackEarly(Database) {
		t.Fatalf("it took no effect: %v", err)
	}
	var written, read string
	if err := writer.Get(&written, "INSERT INTO t VALUES (hex(randomblob(400000))) RETURNING data"); err != nil {
		t.Fatal(err)
	}
	if _, err := writer.Exec("PRAGMA wal_checkpoint(TRUNCATE)"); err != nil {
		t.Fatal(err)
	}
	reader, err := Open(nil, path, ReadOnly)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(reader.Get(&read, "SELECT data FROM t"), reader.Close()); err != nil || read != written {
		t.Errorf("another connection reads %d bytes that are not the %d written: %v", len(read), len(written), err)
	}
}
