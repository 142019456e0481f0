package pipeline

import (
	"container/list"
	"sync"
)

// cache keeps the most recently used values that fit its capacity, and always the latest.
type cache[V any] struct {
	mu    sync.Mutex
	free  int64
	order list.List // of cached[V], the most recently used first
	byKey map[string]*list.Element
}

type cached[V any] struct {
	key   string
	value V
	size  int64
}

func newCache[V any](capacity int64) *cache[V] {
	return &cache[V]{free: capacity, byKey: map[string]*list.Element{}}
}

func (c *cache[V]) get(key string) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.byKey[key]
	if !ok {
		return value, false
	}
	c.order.MoveToFront(element)
	return element.Value.(cached[V]).value, true
}

func (c *cache[V]) put(key string, value V, size int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.byKey[key]; ok {
		return
	}
	c.byKey[key] = c.order.PushFront(cached[V]{key, value, size})
	for c.free -= size; c.free < 0 && c.order.Len() > 1; {
		oldest := c.order.Remove(c.order.Back()).(cached[V])
		delete(c.byKey, oldest.key)
		c.free += oldest.size
	}
}
