package engine

import (
	"sync"

	"github.com/topoc-dev/topoc/runtime/internal/coordinator"
)

// A noticeBoard has what connectors have announced to the job, as far as this worker
// knows. Workers exchange it once, between the constructors and the start.
type noticeBoard struct {
	mu        sync.Mutex // held while a listener runs
	notices   []coordinator.Notice
	posted    map[[2]string]bool // by topic and text
	listeners []listener
}

type listener struct {
	task  *Task
	topic string
	hear  func(text string) error
}

// post tells the listeners of a new notice, and returns the first that refuses it.
func (b *noticeBoard) post(n coordinator.Notice) (*Task, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	text := string(n.Text)
	if b.posted[[2]string{n.Topic, text}] {
		return nil, nil
	}
	for _, l := range b.listeners {
		if l.topic != n.Topic {
			continue
		}
		if err := l.hear(text); err != nil {
			return l.task, err
		}
	}
	if b.posted == nil {
		b.posted = map[[2]string]bool{}
	}
	b.posted[[2]string{n.Topic, text}], b.notices = true, append(b.notices, n)
	return nil, nil
}

func (b *noticeBoard) all() []coordinator.Notice {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.notices // which only grows
}

// accept posts the notices of all workers. A listener that refuses one fails its task.
func (b *noticeBoard) accept(notices []coordinator.Notice) error {
	return Protect(func() error {
		for _, n := range notices {
			if task, err := b.post(n); err != nil {
				task.Fail(err)
				return err
			}
		}
		return nil
	})
}

// Announce tells text to the topic's listeners, and returns the error of one that refuses it.
func (t *Task) Announce(topic, text string) error {
	_, err := t.workers.board.post(coordinator.Notice{Topic: topic, Text: []byte(text)})
	return err
}

// Listen has hear called with each text of the topic, starting with those known already.
func (t *Task) Listen(topic string, hear func(text string) error) error {
	b := &t.workers.board
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, n := range b.notices {
		if n.Topic != topic {
			continue
		}
		if err := hear(string(n.Text)); err != nil {
			return err
		}
	}
	b.listeners = append(b.listeners, listener{t, topic, hear})
	return nil
}
