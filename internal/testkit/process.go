package testkit

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Env returns the environment for a child process: this one's, less anything
// that could steer it to a real service, plus extra.
func Env(extra ...string) []string {
	env := []string{
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"CHECKPOINT_DISABLE=1", "GORACE=atexit_sleep_ms=0",
	}
	for _, variable := range os.Environ() {
		switch prefix, _, _ := strings.Cut(variable, "_"); prefix {
		case "AWS", "DRIFTLINE", "OTEL", "TF", "MINIO":
		default:
			env = append(env, variable)
		}
	}
	return append(env, extra...)
}

// Process is a program that runs beside a test.
type Process struct {
	tb     testing.TB
	cmd    *exec.Cmd
	output LockedBuffer
	exited chan struct{}
}

// Spawn starts a program with [Env] and the extra variables in env. It is killed
// when the test ends, and its last output is logged if the test failed.
func Spawn(tb testing.TB, env []string, program string, args ...string) *Process {
	tb.Helper()
	p := &Process{tb: tb, cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Env, p.cmd.Dir = Env(env...), tb.TempDir()
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	Check(tb, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // Wait reads the status from the command
		close(p.exited)
	}()
	tb.Cleanup(func() {
		p.Kill()
		if output := p.Output(); tb.Failed() {
			tb.Logf("%s said:\n%s", program, output[max(0, len(output)-4000):])
		}
	})
	return p
}

// Pid is the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Output is all that the process has written so far, to either stream.
func (p *Process) Output() string { return p.output.String() }

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait returns the exit code once the process has ended.
func (p *Process) Wait() int {
	p.tb.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.tb.Fatalf("%s did not exit", p.cmd.Path)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop sends SIGTERM and returns the exit code.
func (p *Process) Stop() int {
	p.tb.Helper()
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only when it has already ended
	return p.Wait()
}

// Kill sends SIGKILL and waits for the process to end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only when it has already ended
	<-p.exited
}

// LockedBuffer is a buffer that one goroutine can read while others write.
type LockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *LockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *LockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
