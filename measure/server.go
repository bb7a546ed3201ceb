package measure

import (
	"bufio"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

// server takes a connection from each PHP process. Only one that has read the secret from the probe's folder is heard.
type server struct {
	code     *code
	secret   string
	listener net.Listener
	serving  sync.WaitGroup

	mutex    sync.Mutex
	closed   bool
	open     map[net.Conn]*watcher // nil until it has said hello
	watchers []*watcher
}

func listen(code *code) (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &server{code: code, secret: rand.Text(), listener: listener, open: map[net.Conn]*watcher{}}
	s.serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil { // too many files are open, until some process ends
				time.Sleep(pollEvery)
				continue
			}
			s.serving.Go(func() { s.serve(conn) })
		}
	})
	return s, nil
}

func (s *server) address() string { return s.listener.Addr().String() }

func (s *server) serve(conn net.Conn) {
	defer func() {
		conn.Close()
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if w := s.open[conn]; w != nil && w.process != nil {
			_ = w.process.Release() // only a handle
		}
		delete(s.open, conn)
	}()
	if !s.admit(conn, nil) {
		return
	}
	l := link{in: bufio.NewReader(conn), out: conn}
	secret := make([]byte, len(s.secret))
	if _, err := io.ReadFull(l.in, secret); err != nil || subtle.ConstantTimeCompare(secret, []byte(s.secret)) != 1 {
		return
	}
	if hello, err := l.receive(); err == nil && len(hello) == 5 {
		w := newWatcher(s.code, l, hello[1:])
		w.process, _ = os.FindProcess(w.pid)
		s.admit(conn, w)
		w.watch()
	}
}

func (s *server) admit(conn net.Conn, w *watcher) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.open[conn] = w; w != nil {
		s.watchers = append(s.watchers, w)
	}
	return !s.closed
}

// close lets go of the processes that still run, and returns all that were seen.
func (s *server) close() []*watcher {
	s.listener.Close()
	s.mutex.Lock()
	s.closed = true
	for conn := range s.open {
		conn.Close()
	}
	s.mutex.Unlock()
	s.serving.Wait()
	return s.watchers
}

// running calls visit for each process that is still connected.
func (s *server) running(visit func(*watcher)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, w := range s.open {
		if w != nil {
			visit(w)
		}
	}
}

func (s *server) progress() (p Progress) {
	s.running(func(w *watcher) {
		p.Processes++
		if now := w.progress.Load(); now != nil && now.Jobs > p.Jobs {
			p.Jobs, p.Memory = now.Jobs, now.Memory
		}
	})
	return p
}

func (s *server) signal(signal os.Signal) {
	s.running(func(w *watcher) {
		if w.process != nil {
			_ = w.process.Signal(signal) // it may have just ended
		}
	})
}

// link is one end of what Link.php describes.
type link struct {
	in  *bufio.Reader
	out io.Writer
}

func (l link) receive() ([]string, error) {
	lengths, err := l.in.ReadString('\n')
	if err != nil {
		return nil, err
	}
	var fields []string
	for _, length := range numbers(lengths) {
		field := make([]byte, length)
		if _, err := io.ReadFull(l.in, field); err != nil {
			return nil, err
		}
		fields = append(fields, string(field))
	}
	if len(fields) == 2 && fields[0] == "fault" {
		return nil, probeFault(fields[1])
	}
	return fields, nil
}

// probeFault is why the probe has given up. It may come in place of any message.
type probeFault string

func (f probeFault) Error() string { return string(f) }

func (l link) send(fields ...string) error {
	var message []byte
	for _, field := range fields {
		message = fmt.Appendf(message, "%d ", len(field))
	}
	message = append(message, '\n')
	for _, field := range fields {
		message = append(message, field...)
	}
	_, err := l.out.Write(message)
	return err
}

func (l link) ask(fields ...string) ([]string, error) {
	if err := l.send(fields...); err != nil {
		return nil, err
	}
	answer, err := l.receive()
	if err == nil && len(answer) > 0 && answer[0] == "end" {
		return nil, probeFault("a fatal error ended it while the probe was at work")
	}
	return answer, err
}

func numbers(text string) (list []int) {
	for word := range strings.FieldsSeq(text) {
		n, _ := strconv.Atoi(word) // the probe wrote it
		list = append(list, n)
	}
	return list
}

func flag(isOn bool) string {
	if isOn {
		return "1"
	}
	return ""
}

func spell(list []int) string { return strings.Trim(fmt.Sprint(list), "[]") }
