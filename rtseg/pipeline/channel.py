"""A bounded queue between two stages."""

import threading
from collections import deque
from collections.abc import Callable, Iterator


class Channel[T]:
    """When full, a lossy channel drops its oldest item and any other makes the sender wait."""

    def __init__(self, capacity: int, lossy: bool = False) -> None:
        self._capacity, self._lossy = capacity, lossy
        self._items: deque[T] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self.accepted = 0
        self.dropped = 0

    def put(self, item: T) -> bool:
        """False, and the item is not taken, once the channel is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._lossy or not self._full())
            if self._closed:
                return False
            if self._full():
                self._items.popleft()
                self.dropped += 1
            self._items.append(item)
            self.accepted += 1
            self._changed.notify_all()
            return True

    def get(self) -> T | None:
        """None once the channel is closed and empty."""
        with self._changed:
            # Wakes now and then, since Windows delivers Ctrl-C only between waits.
            while not self._changed.wait_for(lambda: self._closed or self._items, timeout=0.25):
                pass
            self._changed.notify_all()
            return self._items.popleft() if self._items else None

    def get_if(self, is_ready: Callable[[T], bool]) -> T | None:
        """The oldest item, if there is one and it is ready. Never waits."""
        with self._changed:
            return self.get() if self._items and is_ready(self._items[0]) else None

    def __iter__(self) -> Iterator[T]:
        while (item := self.get()) is not None:
            yield item

    def close(self, discard: bool = False) -> None:
        with self._changed:
            self._closed = True
            if discard:
                self._items.clear()
            self._changed.notify_all()

    def _full(self) -> bool:
        return len(self._items) >= self._capacity
