//go:build unix

package pipeline

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A moment is a point in the job's work at which the test can halt it, by making a file of that name.
type moment string

const (
	anyTime            moment = "at any time"
	beforeCommit       moment = "between a checkpoint and its commit"
	inSQLTransaction   moment = "in a transaction of the database"
	inKafkaTransaction moment = "in a transaction of the broker"
	afterCommit        moment = "after a commit"
)

var allMoments = []moment{anyTime, beforeCommit, inSQLTransaction, inKafkaTransaction, afterCommit}

// pass halts the one caller, of all workers, that removes the moment's file. It tells the
// test, which freezes the rest of the process, and goes on after SIGCONT.
func (m moment) pass() {
	if os.Remove(string(m)) != nil {
		return
	}
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	defer signal.Stop(resumed)
	fmt.Println(m)
	<-resumed
}

// dial returns a connection that passes the moment just before it sends certain requests.
func (m moment) dial(ctx context.Context, network, addr string, isAt func(request []byte) bool) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return haltingConn{conn, m, isAt}, nil
}

type haltingConn struct {
	net.Conn
	moment moment
	isAt   func(request []byte) bool
}

func (c haltingConn) Write(request []byte) (int, error) {
	if c.isAt(request) {
		c.moment.pass()
	}
	return c.Conn.Write(request)
}

// endsKafkaTransaction reads the request's key, which follows its length.
func endsKafkaTransaction(request []byte) bool {
	return len(request) >= 6 && kmsg.Key(binary.BigEndian.Uint16(request[4:])) == kmsg.EndTxn
}

func endsSQLTransaction(request []byte) bool {
	return bytes.HasSuffix(bytes.ToLower(request), []byte("commit\x00"))
}
