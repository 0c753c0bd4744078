package shell

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/ecsql/ecsql/internal/textfile"
)

// runScript runs each entry as soon as it has been read, so a program can hold a conversation through two pipes.
func (s *Shell) runScript(ctx context.Context, name string, script io.Reader) error {
	// The pipe lets a read be given up when the script's writer is silent.
	pipe, feeder := io.Pipe()
	defer pipe.Close()
	defer context.AfterFunc(ctx, func() { feeder.CloseWithError(errInterrupted) })()
	go func() {
		_, err := io.Copy(feeder, textfile.NewReader(script))
		feeder.CloseWithError(err)
	}()

	reader := bufio.NewReader(pipe)
	splitter := splitter{source: name}
	for {
		line, err := reader.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err := s.runAll(ctx, splitter.feed(line)); err != nil {
			return err
		}
		if err != nil {
			return s.runAll(ctx, splitter.take(true))
		}
	}
}
