package script

import (
	"io"
	"os"
)

// A Server is a command that keeps running, and is spoken to through its standard input and output.
type Server struct {
	// Output ends when the program does.
	Output io.ReadCloser
	// Input asks the program to end when it is closed.
	Input   io.WriteCloser
	process *process
}

// Serve starts the function's command as a server, which the caller must stop.
func (f *Function) Serve() (*Server, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close() // the program has its own copy
	output, stdout := io.Pipe()
	p, err := f.spawn(nil, stdin, stdout)
	if err != nil {
		_ = input.Close()
		return nil, err
	}
	go func() {
		<-p.ended
		_ = stdout.Close()
	}()
	return &Server{Output: output, Input: input, process: p}, nil
}

// Stop ends the program, and returns the last that it wrote to its standard error, as the end of a message.
func (s *Server) Stop() string {
	_ = s.Input.Close() // either may be closed already
	_ = s.Output.Close()
	s.process.finish()
	return s.process.output.quote()
}
