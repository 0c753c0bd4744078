package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A terminal is a pseudo-terminal with a shell in it.
type terminal struct {
	t      *testing.T
	shell  *exec.Cmd
	keys   *os.File
	unseen string
	shown  strings.Builder
}

func openTerminal(t *testing.T, path string, env ...string) *terminal {
	t.Helper()
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	check(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	check(t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 40, Col: 200}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	check(t, err)
	screen, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(t, err)
	defer screen.Close()

	shell := exec.CommandContext(t.Context(), "ecsql", path)
	shell.Env = append(append(os.Environ(), "TERM=xterm", "NO_COLOR=1", "ECSQL_HISTORY="+path+".history"), env...)
	shell.Stdin, shell.Stdout, shell.Stderr = screen, screen, screen
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(t, shell.Start())
	term := &terminal{t: t, shell: shell, keys: os.NewFile(uintptr(fd), "terminal")}
	t.Cleanup(func() { _, _ = term.keys.Close(), shell.Wait() })
	term.press("", "ecsql> ")
	return term
}

// press sends keys, and waits for the texts to appear in their order.
func (term *terminal) press(keys string, texts ...string) {
	term.t.Helper()
	_, err := term.keys.WriteString(keys)
	check(term.t, err)
	check(term.t, term.keys.SetReadDeadline(time.Now().Add(patience)))
	buffer := make([]byte, 4096)
	for _, text := range texts {
		for !strings.Contains(term.unseen, text) {
			n, err := term.keys.Read(buffer)
			if err != nil {
				term.t.Fatalf("after %q, %q did not appear: %v\n%q", keys, text, err, term.unseen)
			}
			term.unseen += string(buffer[:n])
			term.shown.Write(buffer[:n])
		}
		_, term.unseen, _ = strings.Cut(term.unseen, text)
	}
}

func (term *terminal) quit() {
	term.t.Helper()
	term.press(".quit\r")
	check(term.t, term.shell.Wait())
}

func TestTerminalEditsCompletesAndRemembers(t *testing.T) {
	path := builtFleet(t)
	term := openTerminal(t, path)
	term.press("DELETE FROM\r", "  ...> ")
	term.press(".quit\r", "a statement is unfinished", "  ...> ")
	term.press("entity", "entity")
	term.press("\x03", "^C", "ecsql> ")
	term.press("SELE\tsum(plate\t) -- of barges\r", "  ...> ")
	term.press("FROM hu\t JOIN entity USING (handle) WHERE template = 'bar\t;\r", " 41\r\n(1 row)", "ecsql> ")
	term.press(" * 111;\x01SELECT 9\r", "999", "ecsql> ")
	term.press("SELECT * FROM hul;\r", `error: no such table: hul; did you mean "hull"?`, "ecsql> ")
	term.quit()
	if strings.Contains(term.shown.String(), "\x1b[1m") {
		t.Error("NO_COLOR was ignored")
	}

	term = openTerminal(t, path, "NO_COLOR=")
	term.press("SELECT su\x1b[A\r", "\x1b[1msum(plates)", " 41\r\n", "ecsql> ")
	term.quit()
}

func TestTerminalSurvivesErrorsAndCtrlC(t *testing.T) {
	for _, kind := range []string{"xterm", "dumb"} {
		t.Run(kind, func(t *testing.T) {
			path := builtFleet(t)
			term := openTerminal(t, path, "TERM="+kind)
			// This query finds 1,000 rows, which are shown, and then never another.
			term.press(endless+"SELECT i FROM n WHERE i <= 1000;\r", "1000\r\n")
			term.press("\x03", "interrupted", "ecsql> ")

			term.press("BEGIN;\r", "locked for writing", "ecsql*> ")
			term.press("INSERT INTO entity(template) VALUES ('ship');\r", "(spawned entity 3)", "ecsql*> ")
			term.press("UPDATE hull SET plates = iif(handle = 1, 7, 'many');\r", "error: ", "ecsql*> ")
			term.press("COMMIT;\r", "ecsql> ")

			term.press("BEGIN; DELETE FROM entity;\r", "(3 rows changed)", "ecsql*> ")
			term.press(endless+"SELECT i FROM n WHERE i <= 1000;\r", "1000\r\n")
			term.press("\x03", "interrupted; the transaction was rolled back", "ecsql> ")
			term.quit()
			if got := ecsql(t, path, "SELECT sum(plates) AS n FROM hull", "--format=csv"); got != "n\n81\n" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestTerminalKeepsPastedTabs(t *testing.T) {
	path := builtFleet(t)
	term := openTerminal(t, path)
	if !strings.Contains(term.shown.String(), "\x1b[?2004h") {
		t.Fatal("the terminal was not asked to mark pastes")
	}
	// In a marked paste not even the start of a template's name is completed.
	term.press("\x1b[200~SELECT\thex('bar\t\r\tx')\tAS\thul\t;\x1b[201~\r", "hul\r\n", "626172090A0978\r\n", "ecsql> ")
	term.press("SELECT\thex('x\t\ty')\tAS\tplates\tFROM\thull\tLIMIT 1;\r", "plates\r\n", "78090979\r\n", "ecsql> ")
	term.press("\x1b[A\r", "78090979\r\n", "ecsql> ")
	term.press(".quit\r", "\x1b[?2004l")
	check(t, term.shell.Wait())
}

func TestCtrlCDropsWhatWasTypedAhead(t *testing.T) {
	term := openTerminal(t, builtFleet(t))
	term.press(endless+"SELECT i FROM n WHERE i <= 1000;\r", "1000\r\n")
	term.press("DELETE FROM entity;\r")
	awaitBusy(t, term.shell.Process)
	term.press("\x03", "interrupted", "ecsql> ")
	term.press("SELECT count(*) * 111 FROM entity;\r", "222\r\n", "ecsql> ")
	term.quit()
}

// stuck prints more than a pipe or a terminal holds. Once its first bytes are out, the command is in a write that no
// context stops, for as long as nobody reads.
const stuck = `SELECT hex(zeroblob(2000000)) AS big`

func TestSecondCtrlCEndsTheShell(t *testing.T) {
	term := openTerminal(t, builtFleet(t))
	term.press(stuck+";\r", "00000000")
	interruptUntilItEnds(t, term.shell) // The key itself would empty the terminal, and so let the write go on.
	mode, err := term.mode()
	check(t, err)
	if mode.Lflag&unix.ECHO == 0 {
		t.Error("the terminal was left without echo")
	}
}

func TestSecondCtrlCEndsAScript(t *testing.T) {
	path := builtFleet(t)
	p := start(t, path, "--format=csv", "UPDATE hull SET plates = 3; "+stuck)
	p.line()
	interruptUntilItEnds(t, p.Cmd)
	if got := ecsql(t, path, "SELECT max(plates) AS n FROM hull", "--format=csv"); got != "n\n3\n" {
		t.Errorf("got %q", got)
	}
}

// awaitBusy returns once a process has used another fifth of a second of processor time.
func awaitBusy(t *testing.T, p *os.Process) {
	t.Helper()
	used := func() (hundredths int) {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Pid))
		check(t, err)
		const userTime = 13
		_, err = fmt.Sscan(strings.Fields(string(stat))[userTime], &hundredths)
		check(t, err)
		return hundredths
	}
	end := time.Now().Add(patience)
	for first := used(); used() < first+20; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("the process is idle")
		}
	}
}

func interruptUntilItEnds(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for end := time.Now().Add(patience); time.Now().Before(end); {
		_ = cmd.Process.Signal(os.Interrupt) // It may have just ended.
		select {
		case <-ended:
			if code := cmd.ProcessState.ExitCode(); code != 130 {
				t.Fatalf("exit code %d", code)
			}
			return
		case <-time.After(200 * time.Millisecond):
		}
	}
	_ = cmd.Process.Kill()
	<-ended
	t.Fatal("Ctrl-C does not end it")
}

func (term *terminal) mode() (*unix.Termios, error) {
	return unix.IoctlGetTermios(int(term.keys.Fd()), unix.TCGETS)
}

func TestTerminalOnAGameRehearsesATransaction(t *testing.T) {
	t.Parallel()
	url, loop := goGame(t, true)
	term := openTerminal(t, url, "ECSQL_HISTORY=")
	term.press("BEGIN;\r", "the game goes on", "ecsql*> ")
	term.press("UPDATE pur\t SET coins = coins - 14;\r", "(1 row changed)", "ecsql*> ")
	term.press("UPDATE purse SET gold = 1;\r", "no such column", "ecsql*> ")
	term.press("SELECT coins * 111 FROM purse;\r", "-444", "ecsql*> ")
	term.press("INSERT INTO entity(x, y) VALUES (1, 1);\r", "(would spawn entity 2; the game may give that handle out", "ecsql*> ")
	check(t, loop.Step()) // An open transaction would make this wait.
	ecsql(t, url, "UPDATE purse SET coins = coins + 10; INSERT INTO entity(x, y) VALUES (2, 2)")
	term.press("COMMIT;\r", "(1 row changed)", "(spawned entity 3)", "ecsql> ")
	term.press(".call p\t {\"amount\": 1} by 1\r", `"5 left`, "ecsql> ")
	term.press(endless+"SELECT i FROM n WHERE i <= 2000;\r", "1000\r\n")
	term.press("\x03", "interrupted", "ecsql> ")
	term.quit()
}
