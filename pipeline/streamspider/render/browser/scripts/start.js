// The other scripts follow, each in a block of its own, and share `ours`. They use the built-ins
// as they are now, since a page may put its own `Map` or `Node` in their place.
"use strict";
const self = window;
const { Event, Map, MessagePort, Node, NodeFilter, PointerEvent, Promise, Reflect, Set, URL } = self;
const ours = { refused: [] };
Object.defineProperty(self, HANDLE, { value: ours });
