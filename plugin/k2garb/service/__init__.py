"""A running service: many live streams on one model, over Wyoming and over vosk-server's WebSocket protocol.

``server.serve`` runs a ``service.Service``. Only the two protocols' modules and ``server`` need the extra ``serve``.
"""
