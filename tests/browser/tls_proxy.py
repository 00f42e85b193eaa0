"""A reverse proxy on loopback that ends TLS and sends the usual forwarding headers."""

import asyncio
import contextlib
import ssl
import subprocess
import threading

from aiohttp import ClientError, ClientSession, DummyCookieJar, web

from tests.browser.conftest import free_port

HOP_BY_HOP = {"host", "connection", "transfer-encoding", "content-length"}


def passed_on(headers):
    return [(name, value) for name, value in headers.items() if name.lower() not in HOP_BY_HOP]


def certificate(folder):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    files = ["-subj", "/CN=localhost", "-keyout", "key.pem", "-out", "certificate.pem"]
    subprocess.run([*command.split(), *files], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
    return context


@contextlib.contextmanager
def tls_proxy(upstream, folder):
    """Yields its address."""

    async def forward(request):
        forwarded = {"For": request.remote, "Proto": "https", "Host": request.host}
        headers = passed_on(request.headers) + [
            (f"X-Forwarded-{k}", v) for k, v in forwarded.items()
        ]
        options = {"headers": headers, "data": await request.read(), "allow_redirects": False}
        try:
            async with (
                ClientSession(auto_decompress=False, cookie_jar=DummyCookieJar()) as client,
                client.request(request.method, upstream + request.raw_path, **options) as reply,
            ):
                response = web.StreamResponse(status=reply.status, headers=passed_on(reply.headers))
                await response.prepare(request)
                async for part in reply.content.iter_any():
                    await response.write(part)
                return response
        except (ClientError, ConnectionError):
            return web.Response(status=502)

    async def start():
        runner = web.ServerRunner(web.Server(forward), shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port, ssl_context=certificate(folder)).start()
        return runner

    loop, port = asyncio.new_event_loop(), free_port()
    (thread := threading.Thread(target=loop.run_forever)).start()
    runner = asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield f"https://127.0.0.1:{port}"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
