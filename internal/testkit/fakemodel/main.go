// Fakemodel serves package fake's model on loopback, and prints its base URL.
//
//	fakemodel [-port N] [-rules FILE]
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

func main() {
	port := flag.Int("port", 0, "the port; by default a free one")
	rules := flag.String("rules", "", "a rules `file`")
	flag.Parse()
	log.SetFlags(0)
	log.Fatal(serve(*port, *rules))
}

func serve(port int, rules string) (err error) {
	var config fake.Config
	if rules != "" {
		config, err = fake.Load(rules)
		if err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	fmt.Printf("http://%s/v1\n", listener.Addr())
	return http.Serve(listener, fake.New(config))
}
