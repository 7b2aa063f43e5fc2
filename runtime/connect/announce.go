package connect

import (
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Announce tells text to the connectors of this run that [Listen] to the topic. That
// is how a sink learns, before it changes anything, that its output is the job's input.
//
// Listeners on this worker hear it at once, and the error is that of one which refuses
// it. If it comes from a constructor, those on other workers hear it before their tasks
// start, and a refusal ends the run. A text that was announced already is not repeated.
func Announce(t *topo.Task, topic, text string) error {
	return (*engine.Task)(t).Announce(topic, text)
}

// Listen has hear called with each text that the run announces on the topic, earlier
// or later. It returns hear's error for an earlier one. hear may run on any goroutine,
// though never twice at once, and must not call Announce or Listen.
func Listen(t *topo.Task, topic string, hear func(text string) error) error {
	return (*engine.Task)(t).Listen(topic, hear)
}
