package python

import (
	"bufio"
	"cmp"
	"context"
	"embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/component"
)

//go:embed src/*.py src/*/*.py
var sources embed.FS

const (
	// inlineLimit is the largest content that is copied whole rather than streamed.
	inlineLimit = 64 << 10
	maxHeader   = 64 << 20
	// exitGrace is how long a process has to end by itself, and its pipes to drain.
	exitGrace = 2 * time.Second
)

var errNoPython = errors.New("Python is not installed; put python3 on PATH or name it in MILLRACE_PYTHON " + //nolint:staticcheck // A proper noun.
	"or, on a cluster, build spec.image from the millrace-worker-python image")

// A death is the end of a process in the middle of a call.
type death struct{ cause string }

func (d *death) Error() string { return "the Python process " + d.cause }

// A process is one Python interpreter. It serves one call at a time.
type process struct {
	cmd *exec.Cmd
	// dir holds the host program and the processor's files.
	dir   string
	stdin io.Closer
	out   *bufio.Writer
	in    *bufio.Reader
	pipes []*os.File

	// exited closes when the process has ended, and quiet when its output has too.
	exited, quiet chan struct{}
	// lastLine is the last that it printed. It may be read once quiet is closed.
	lastLine string

	timeout  time.Duration
	watchdog *time.Timer
	hung     atomic.Bool
	// starved is set once it is ended for want of memory.
	starved atomic.Pointer[death]
	// broken is set once the pipes are out of step.
	broken bool
}

// spawn starts an interpreter, with files in its codeDir. The caller must close it.
func spawn(files map[string][]byte, log *slog.Logger) (p *process, err error) {
	interpreter, err := exec.LookPath(cmp.Or(os.Getenv("MILLRACE_PYTHON"), "python3"))
	if err != nil {
		return nil, errNoPython
	}
	p = &process{exited: make(chan struct{}), quiet: make(chan struct{})}
	if p.dir, err = os.MkdirTemp("", "millrace-python-"); err != nil {
		return nil, err
	}
	if err = errors.Join(os.CopyFS(p.dir, sources), writeFiles(p.codeDir(), files)); err == nil {
		err = p.start(interpreter, log)
	}
	if err != nil {
		p.release()
		return nil, fmt.Errorf("start Python: %w", err)
	}
	return p, nil
}

func (p *process) codeDir() string { return filepath.Join(p.dir, "code") }

func writeFiles(dir string, files map[string][]byte) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, data := range files {
		if err := root.WriteFile(name, data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (p *process) start(interpreter string, log *slog.Logger) error {
	// The pipes are ours and not exec's, whose Wait would close them with replies still unread.
	var ours, theirs [3]*os.File
	for i := range ours {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		if ours[i], theirs[i] = r, w; i == 0 {
			ours[i], theirs[i] = w, r
		}
		p.pipes = append(p.pipes, ours[i])
		defer theirs[i].Close()
	}
	p.cmd = exec.Command(interpreter, "-B", filepath.Join(p.dir, "src"))
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = theirs[0], theirs[1], theirs[2]
	if err := p.cmd.Start(); err != nil {
		return err
	}
	p.stdin, p.out, p.in = ours[0], bufio.NewWriterSize(ours[0], inlineLimit), bufio.NewReaderSize(ours[1], inlineLimit)
	go func() {
		defer close(p.quiet)
		p.lastLine = relay(ours[2], log)
	}()
	container.add(p)
	go func() {
		_ = p.cmd.Wait()
		container.remove(p)
		close(p.exited)
		// A child that it forked may hold the pipes open for ever.
		for _, pipe := range p.pipes {
			_ = pipe.SetDeadline(time.Now().Add(exitGrace))
		}
	}()
	return nil
}

func (p *process) usable() bool {
	select {
	case <-p.exited:
		return false
	default:
		return !p.broken
	}
}

func (p *process) kill() { _ = p.cmd.Process.Kill() }

// end closes the process's input, which tells it to exit, and waits until it has.
func (p *process) end() {
	p.broken = true
	_ = p.stdin.Close()
	defer time.AfterFunc(exitGrace, p.kill).Stop()
	<-p.exited
	<-p.quiet
}

func (p *process) close() {
	p.end()
	p.release()
}

func (p *process) release() {
	for _, pipe := range p.pipes {
		_ = pipe.Close()
	}
	_ = os.RemoveAll(p.dir)
}

// watch kills the process if ctx ends, if a reply takes longer than timeout, or
// if it outgrows the container, until the function that it returns is called.
func (p *process) watch(ctx context.Context, timeout time.Duration) (stop func()) {
	p.timeout = timeout
	p.watchdog = time.AfterFunc(timeout, func() {
		p.hung.Store(true)
		p.kill()
	})
	unwatch, unguard := context.AfterFunc(ctx, p.kill), container.watch()
	return func() {
		p.watchdog.Stop()
		unwatch()
		unguard()
	}
}

// died explains a failure of the pipes.
func (p *process) died() error {
	p.end()
	if starved := p.starved.Load(); starved != nil {
		return starved
	}
	if p.hung.Load() {
		return &death{fmt.Sprintf("did not answer within python.timeout, which is %s", component.FormatDuration(p.timeout))}
	}
	return &death{fmt.Sprintf("ended (%v)", p.cmd.ProcessState)}
}

// send writes a frame whose body is the given contents.
func (p *process) send(header any, body ...component.Content) error {
	encoded, err := json.Marshal(header)
	if err != nil {
		return err
	}
	var size int64
	for _, content := range body {
		size += content.Size()
	}
	sizes := binary.LittleEndian.AppendUint32(p.out.AvailableBuffer(), uint32(len(encoded)))
	// The writer keeps its first error, for Flush.
	_, _ = p.out.Write(binary.LittleEndian.AppendUint64(sizes, uint64(size)))
	_, _ = p.out.Write(encoded)
	for _, content := range body {
		if _, err = content.WriteTo(p.out); err != nil {
			p.broken = true
			break
		}
	}
	if p.out.Flush() != nil {
		return p.died()
	}
	return component.Retry(err)
}

// receive returns the next reply, whose body the caller must read. It has c
// answer the questions that come first.
func (p *process) receive(c *call) (*message, error) {
	for {
		m, err := p.readHeader()
		switch {
		case err != nil:
			return nil, p.died()
		case m.Ask != "":
			if err := c.reply(p, &m.question); err != nil {
				return nil, err
			}
			continue
		}
		if p.watchdog.Reset(p.timeout); m.Summary != "" {
			return nil, &m.exception
		}
		return m, nil
	}
}

func (p *process) readHeader() (*message, error) {
	var sizes [12]byte
	if _, err := io.ReadFull(p.in, sizes[:]); err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(sizes[:])
	if size > maxHeader {
		return nil, errors.New("the header is too large")
	}
	header := make([]byte, size)
	if _, err := io.ReadFull(p.in, header); err != nil {
		return nil, err
	}
	m := &message{bodySize: int64(binary.LittleEndian.Uint64(sizes[4:]))}
	return m, json.Unmarshal(header, m)
}

// request makes a call that has one reply.
func (p *process) request(c *call, timeout time.Duration, header any, body ...component.Content) (*message, component.Content, error) {
	defer p.watch(c.ctx, timeout)()
	if err := p.send(header, body...); err != nil {
		return nil, component.Content{}, err
	}
	return p.result(c)
}

// result is receive, with the body. A large one streams into the call's session.
func (p *process) result(c *call) (m *message, body component.Content, err error) {
	if m, err = p.receive(c); err != nil || m.bodySize == 0 {
		return m, body, err
	}
	if m.bodySize <= inlineLimit || !m.HasContent {
		data := make([]byte, m.bodySize)
		if _, err := io.ReadFull(p.in, data); err != nil {
			return nil, body, p.died()
		}
		return m, component.ContentOf(data), nil
	}
	body, err = component.Write(c.session, func(w io.Writer) error {
		_, err := io.CopyN(w, p.in, m.bodySize)
		return err
	})
	if errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, body, p.died()
	}
	p.broken = err != nil
	return m, body, component.Retry(err)
}
