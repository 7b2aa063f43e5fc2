package connectors

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/reading"
	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Network carries a sink's connections to its server, and can be cut.
type Network struct {
	mu   sync.Mutex
	down bool
	open []net.Conn
}

func (n *Network) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.down {
		return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err == nil {
		n.open = append(n.open, conn)
	}
	return conn, err
}

// cut ends every connection, and refuses new ones until restore.
func (n *Network) cut() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.open) == 0 {
		return errors.New("the sink has not connected through the network that is to be cut")
	}
	for _, conn := range n.open {
		_ = conn.Close() // its client may have done so
	}
	n.down, n.open = true, nil
	return nil
}

func (n *Network) restore() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.down = false
}

// WriteThroughOutage writes a few orders to out, cuts its network after a checkpoint, and
// offers a backlog. Once the sink has taken no order for the time quiet, the network comes
// back and the rest of the backlog is withdrawn. It returns how many orders the sink took.
func WriteThroughOutage(out Output, network *Network, backlog int64, quiet time.Duration, opts ...topo.Option) (taken int64, err error) {
	var (
		j     = &job{sink: out.Sink}
		timer *time.Timer
		over  atomic.Bool
	)
	j.source = func(t *reading.SourceTask) (topo.Spout, error) {
		return topo.SpoutFunc(func(context.Context) error {
			switch {
			case over.Load():
				return topo.ErrDone
			case timer != nil:
				timer.Reset(quiet)
			case taken == 0: // the orders before the outage
			case j.checkpoints.Load() == 0:
				time.Sleep(time.Millisecond)
				return nil
			default:
				if err := network.cut(); err != nil {
					return err
				}
				timer = time.AfterFunc(quiet, func() {
					over.Store(true)
					network.restore()
				})
			}
			err := emitRun(t, tally.RunLength+backlog)
			taken = t.State.Emitted.Get()
			return err
		}), nil
	}
	_, err = j.run(opts)
	return taken, err
}
