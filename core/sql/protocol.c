#include "core/sql/protocol.h"

#include "core/table/texts.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { STOP_POLL_MILLISECONDS = 100 };

struct header {
    uint64_t kind, size;
};

union parcel {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

bool sql_message_send(int channel, enum sql_message kind, struct bytes body, int fd)
{
    struct header header = {kind, body.size};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)body.data, body.size}};
    union parcel parcel = {.room = {0}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    if (fd >= 0) {
        parcel.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&parcel.header), &fd, sizeof fd);
        message.msg_control = &parcel;
        message.msg_controllen = sizeof parcel;
    }
    ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(channel, &message, MSG_NOSIGNAL));
    if (sent < (ssize_t)sizeof header)
        return false;
    for (size_t at = (size_t)sent - sizeof header; at < body.size && sent >= 0; at += (size_t)sent)
        sent = TEMP_FAILURE_RETRY(send(channel, body.data + at, body.size - at, MSG_NOSIGNAL));
    return sent >= 0;
}

static bool await_message(int channel, const atomic_bool *stop)
{
    while (stop && poll(&(struct pollfd){channel, POLLIN, 0}, 1, STOP_POLL_MILLISECONDS) <= 0)
        if (atomic_load(stop))
            return false;
    return true;
}

int sql_message_receive(int channel, struct buffer *body, int *fd, const atomic_bool *stop)
{
    struct header header;
    union parcel parcel = {.room = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&header, sizeof header},
                             .msg_iovlen = 1,
                             .msg_control = &parcel,
                             .msg_controllen = sizeof parcel};
    if (!await_message(channel, stop) ||
        TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_WAITALL)) != sizeof header)
        return -1;
    if (fd && message.msg_controllen)
        memcpy(fd, CMSG_DATA(&parcel.header), sizeof *fd);
    body->size = 0;
    memset(buffer_reserve(body, header.size + TEXT_PADDING) + header.size, 0, TEXT_PADDING);
    while (body->size < header.size) {
        ssize_t got = TEMP_FAILURE_RETRY(
            recv(channel, body->data + body->size, header.size - body->size, MSG_WAITALL));
        if (got <= 0)
            return -1;
        body->size += (size_t)got;
    }
    return (int)header.kind;
}
