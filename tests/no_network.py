"""Have the kernel end this process if any code in it, Python or native, makes a network socket."""

import ctypes
import platform
import resource
import socket
import struct
import sys

_SOCKET_CALL = {"x86_64": 41, "aarch64": 198}.get(platform.machine())
IS_POSSIBLE = sys.platform == "linux" and _SOCKET_CALL is not None

_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_KILL, _ALLOW = 0x80000000, 0x7FFF0000
_SET_NO_NEW_PRIVILEGES, _SET_SECCOMP, _FILTER = 38, 22, 2


def enforce():
    """Call before any thread starts; threads and children inherit the rule."""
    rules = [
        (_LOAD, 0, 0, 0),  # the call's number
        (_JUMP_IF_EQUAL, 0, 4, _SOCKET_CALL),
        (_LOAD, 0, 0, 16),  # its first argument
        (_JUMP_IF_EQUAL, 1, 0, socket.AF_INET),
        (_JUMP_IF_EQUAL, 0, 1, socket.AF_INET6),
        (_RETURN, 0, 0, _KILL),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    program = struct.pack("HP", len(rules), ctypes.addressof(code))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(_SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0) == prctl(_SET_SECCOMP, _FILTER, program) == 0
